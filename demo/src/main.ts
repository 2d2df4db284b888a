import { readAddress } from './address.js';
import { App } from './app.js';
import { openGpu } from './engines/gpu-tools.js';
import { messageOf } from './format.js';
import { connectCheck } from './panels/check.js';
import { connectCluster } from './panels/cluster.js';
import { connectControls } from './panels/controls.js';
import { connectDownloads } from './panels/downloads.js';
import { FilePanel } from './panels/file.js';
import { connectInspector } from './panels/inspector.js';
import { connectStatus } from './panels/status.js';
import { connectTabs } from './panels/tabs.js';
import { defaultSettings, parseSettings, Store } from './settings.js';

const gpu = await openGpu().catch(messageOf);
const store = new Store({
  ...defaultSettings(typeof gpu !== 'string' && !gpu.isSoftware),
  ...parseSettings(readAddress()),
});
const app = new App(store, gpu);
const files = new FilePanel(app);

connectTabs();
connectControls(app, files);
connectStatus(app);
connectInspector(app, connectCluster(app));
connectDownloads(app, files);
connectCheck(app);

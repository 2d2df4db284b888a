import { Command, type OutputConfiguration } from 'commander';
import { version } from '../../package.json';
import { addBalanceCommand } from './balance.js';
import { addDoctorCommand } from './doctor.js';
import { addLocateCommand } from './locate.js';
import { addNodesCommand } from './nodes.js';
import { addRebalanceCommand } from './rebalance.js';

const EXAMPLES = `
Examples:
  curvecut balance                                          try it on a generated sample
  curvecut balance points.csv --parts 16 --out parts.csv    add an owner column
  curvecut help balance                                     every option, and more examples

Exit status: 0 on success, 2 for bad input or usage, 1 for any other failure.`;

export function createProgram(output: OutputConfiguration = {}): Command {
  const program = new Command('curvecut')
    .description('Split weighted items in space among workers along a Hilbert curve.')
    .version(version)
    .configureOutput(output)
    .exitOverride()
    .addHelpText('after', EXAMPLES);
  addBalanceCommand(program);
  addRebalanceCommand(program);
  addLocateCommand(program);
  addNodesCommand(program);
  addDoctorCommand(program);
  return program;
}

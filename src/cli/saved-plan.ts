import { CurvecutError } from '../core/errors.js';
import { type Frame, locate, type Plan } from '../entries/index.js';
import type { Dataset, Reading } from '../entries/io.js';
import { checkReading } from '../io/reading.js';
import { readJson } from './input.js';
import { nameOf } from './streams.js';

export type SavedPlan = Plan & { frame: Frame; reading?: Reading };

/** Checked at once, so that a bad plan is refused before a large file is read. */
export async function readPlan(file: string): Promise<SavedPlan> {
  const plan = (await readJson(file)) as Plan;
  if (plan?.frame === null)
    throw new CurvecutError('INVALID_PLAN', `${nameOf(file)} was made from keys, and files hold positions`);
  try {
    locate(plan, []);
    checkReading((plan as SavedPlan).reading);
  } catch (cause) {
    if (!(cause instanceof CurvecutError)) throw cause;
    throw new CurvecutError(cause.code, `${nameOf(file)}: ${cause.message}`, { cause });
  }
  return plan as SavedPlan;
}

export function planText(plan: Plan, { reading }: Dataset): string {
  return `${JSON.stringify({ ...plan, reading })}\n`;
}

export function checkDimensions({ name, items: { dimensions }, reading }: Dataset, plan: SavedPlan): void {
  const { frame } = plan;
  if (reading.sphere && !plan.reading?.sphere)
    throw new CurvecutError(
      'INVALID_OPTION',
      'the plan was made without --sphere; balance again to put it on the globe',
    );
  if (dimensions === frame.dimensions) return;
  const fix = dimensions === 3 ? 'pass --no-z' : 'name the third with --z';
  throw new CurvecutError(
    'INVALID_OPTION',
    `${name} has ${dimensions} coordinates, and the plan has ${frame.dimensions}; ${fix}`,
  );
}

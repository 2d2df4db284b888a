import { Option } from 'commander';

export const tiesOption = (byDefault: string): Option =>
  new Option('--ties <rule>', `whether rows on one spot may have different owners (default: ${byDefault})`).choices([
    'split',
    'together',
  ]);

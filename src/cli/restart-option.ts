import { Option } from 'commander';

export function restartOption(): Option {
  return new Option(
    '--restart <name>',
    'let this limit or anchor start afresh if its history cannot be carried over; may be repeated',
  ).argParser((name, earlier: string[] | undefined) => [...(earlier ?? []), name]);
}

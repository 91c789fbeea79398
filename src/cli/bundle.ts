// Loading some hundred modules takes far longer than an offline command's work. So the build makes one file of
// each such command, and saves the bytecode that V8 compiled for it: see scripts/bundle-commands.js.
import type { Script } from 'node:vm';

// An `import` of these would also load all that they export lazily, such as streams.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const vm = process.getBuiltinModule('node:vm');

export const bundlesDir = `${import.meta.dirname}/bundles`;

/** A bundle's text is one such function, in ASCII. */
type Bundle = (require: NodeJS.Require, bundleUrl: string) => void;

/** The file that runs a command line with this first argument, if the build made one. */
export function bundleFor(firstArgument = 'help'): string | undefined {
  const name = ['--help', '-h'].includes(firstArgument) ? 'help' : firstArgument;
  const file = `${bundlesDir}/${name}.js`;
  return /^[a-z]+$/.test(name) && existsSync(file) ? file : undefined;
}

/** Bytecode suits only the Node that made it. Any other compiles the text. */
export function bytecodeFileOf(file: string): string {
  return `${file}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

export function runBundle(file: string): Script {
  const bytecodeFile = bytecodeFileOf(file);
  const cachedData = existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined;
  const script = new vm.Script(readFileSync(file, 'latin1'), { filename: file, cachedData });
  (script.runInThisContext() as Bundle)(createRequire(file), import.meta.url);
  return script;
}

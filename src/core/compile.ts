import { checkAuthority } from './analysis/anchors/check-authority.js';
import { maxContractBytes, maxContractFiles } from './contract/bounds.js';
import { checkCost } from './analysis/checks/check-cost.js';
import { checkFlags } from './analysis/checks/check-flags.js';
import { checkLimits } from './analysis/checks/check-limits.js';
import { checkLookups } from './analysis/checks/check-lookups.js';
import { checkSensitive } from './analysis/checks/check-sensitive.js';
import { checkSums } from './analysis/checks/check-sums.js';
import { contractId } from './contract/contract-id.js';
import type { Contract, SourceFile } from './contract/contract.js';
import { compareText, type Diagnostic } from './contract/diagnostic.js';
import { actionsOf, linkEntities } from './contract/link.js';
import { Report, ReportFull } from './contract/report.js';
import { readActionOutlines } from './contract/sections/action-outline.js';
import { readAction } from './contract/sections/actions.js';
import { readClaims, typeOfActor } from './contract/sections/actor.js';
import { readConnectors } from './contract/sections/connectors.js';
import { readOutlines } from './contract/sections/entity-outline.js';
import { readEntityRules } from './contract/sections/entity-rules.js';
import { checkFunctions, readFunctions } from './contract/sections/functions.js';
import { readLimits } from './contract/sections/limits.js';
import { mergeFiles } from './contract/sections/merge-files.js';
import { readRoles } from './contract/sections/roles.js';
import { Declarations } from './contract/sections/declarations.js';
import { readTools } from './contract/sections/tools.js';
import { generatedTools } from './contract/tools.js';
import { TypeReader } from './contract/sections/type-reader.js';
import { counted } from './contract/wording.js';
import { SharedChecks } from './contract/sections/shared-checks.js';
import { checkQueries } from './analysis/checks/check-queries.js';
import { readQuery, readQueryOutlines } from './contract/sections/queries.js';
import { withReferrers } from './contract/sections/referrers.js';

export type CompiledContract =
  { readonly contract: Contract } | { readonly diagnostics: readonly Diagnostic[] };

/** A contract, or every error in it. Test files are ignored, and no input makes it throw. */
export function compileContract(files: readonly SourceFile[]): CompiledContract {
  return compile(files, false);
}

/** For files that an earlier version accepted: what this one would refuse becomes the contract's `suspensions`. */
export function compileStoredContract(files: readonly SourceFile[]): CompiledContract {
  return compile(files, true);
}

function compile(files: readonly SourceFile[], isStored: boolean): CompiledContract {
  const sources = files.filter(({ path }) => !isTestFile(path)).sort((a, b) => compareText(a.path, b.path));
  const report = new Report(sources, isStored);
  try {
    const contract = checkSize(sources, report) && readContract(sources, report);
    if (contract && report.isEmpty) {
      const suspensions = report.suspensions();
      return { contract: suspensions.length > 0 ? { ...contract, suspensions } : contract };
    }
  } catch (error) {
    if (!(error instanceof ReportFull)) throw error;
  }
  return { diagnostics: report.diagnostics() };
}

export function isTestFile(path: string): boolean {
  return /\.test\.ya?ml$/i.test(path);
}

function readContract(files: readonly SourceFile[], report: Report): Contract | undefined {
  const sections = mergeFiles(
    files.map(({ path }) => path),
    report,
  );
  const defining = [sections.roles, sections.entities, sections.connectors, sections.actions];
  if (report.isEmpty && defining.flat().length === 0) {
    report.add(
      { file: files[0]?.path ?? '.', start: 0, end: 0 },
      {
        code: 'empty_contract',
        message: 'The contract defines nothing.',
        hint: 'Add `roles` and `entities`.',
      },
    );
  }

  const claims = readClaims(sections.claims, report);
  const types = new TypeReader(sections.types, new Set(sections.entities.map(({ key }) => key.text)), report);
  const outlines = withReferrers(readOutlines(sections.entities, types, report), report);
  const operations = readConnectors(sections.connectors, types, report);
  const actionOutlines = readActionOutlines(sections.actions, outlines, operations, types, report);
  const queryOutlines = readQueryOutlines(
    sections.queries,
    [...outlines.keys(), ...actionOutlines.keys()],
    types,
    report,
  );
  const declarations = new Declarations(
    outlines,
    actionOutlines,
    new Map(queryOutlines.map(({ input }) => [input.name, input])),
    new SharedChecks(sections.checks),
    typeOfActor(claims),
    readFunctions(sections.functions, report),
  );
  checkFunctions(declarations.forFunction(), report);
  const roles = readRoles(sections.roles, declarations, report);
  const unlinked = [...declarations.entities.values()].map((outline) =>
    readEntityRules(outline, declarations, roles, report),
  );
  const named = [...actionOutlines.values()].map((outline) =>
    readAction(outline, declarations, operations, roles, report),
  );
  const queries = queryOutlines.flatMap((outline) => readQuery(outline, declarations, report) ?? []);
  const limits = readLimits(sections.limits, declarations, roles, report);
  declarations.checks.reportUnused(report);
  if (!report.isEmpty) return undefined;

  const entities = linkEntities(unlinked, named, queries, roles);
  for (const entity of entities.values()) {
    const outline = declarations.entities.get(entity.name);
    if (outline) report.places.set(entity, outline.at);
  }
  const linked = {
    claims,
    roles,
    entities,
    actions: actionsOf(entities, named),
    queries: new Map(queries.map((query) => [query.name, query])),
    limits,
    operations,
  };
  const tools = sections.tools.length > 0 && readTools(sections.tools, generatedTools(linked), report);
  const meaning = { ...linked, ...(tools && tools.size > 0 && { tools }) };
  const contract = { id: contractId(meaning), files, ...meaning };
  report.linked(contract.actions.keys());
  checkCost(contract, report);
  checkFlags(contract, report);
  checkLimits(contract, report);
  checkLookups(contract, report);
  checkQueries(contract, report);
  checkSensitive(contract, report);
  checkSums(contract, report);
  checkAuthority(contract, report);
  return contract;
}

function checkSize(files: readonly SourceFile[], report: Report): boolean {
  let bytes = 0;
  const excess = files.find(({ text }, index) => {
    bytes += Buffer.byteLength(text);
    return index >= maxContractFiles || bytes > maxContractBytes;
  });
  if (!excess) return true;
  report.add(
    { file: excess.path, start: 0, end: 0 },
    {
      code: 'contract_too_large',
      message: `A contract has at most ${counted(maxContractFiles, 'file')} and ${counted(maxContractBytes, 'byte')}.`,
      hint: 'Keep other YAML files out of its folder.',
    },
  );
  return false;
}

/** Imports a package that a default install lacks. If it is missing, the error is `advice`. */
export async function importOptional<Exports>(name: string, advice: string): Promise<Exports> {
  return (await import(name).catch((error: unknown) => {
    throw (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND' ? new Error(advice) : error;
  })) as Exports;
}

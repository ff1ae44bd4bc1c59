/** Loads a package that may not be installed, in a way that leaves it out of a user's bundle. */
export function requirePackage<Exports>(name: string): Exports {
  // A bundle in CommonJS has no `import.meta`.
  return process.getBuiltinModule("node:module").createRequire(import.meta.url ?? __filename)(name);
}

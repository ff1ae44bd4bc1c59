/** The environment to run git in, on a repository that is named by its folder. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  // Inside a git hook, these would point at the hook's repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR, GIT_OBJECT_DIRECTORY, GIT_INDEX_FILE, ...inherited } = process.env;
  // A partial clone would fetch a missing commit, with whatever program its configuration names.
  return { ...inherited, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
}

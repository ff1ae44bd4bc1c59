// Apart from `evaluate`, so that the command can check its flags without loading the evaluation.

export const MOST_TASKS = 1000;
export const LEAST_TOKENS = 100;

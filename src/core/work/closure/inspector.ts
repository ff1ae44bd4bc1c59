import type { Debugger, Runtime, Session } from "node:inspector";
import { setTimeout } from "node:timers";
import { fileURLToPath } from "node:url";

// JavaScript has no way to ask a function what it closes over. V8's inspector has, and a session in the same thread
// answers at once. It opens no port.

export type Callable = (...parameters: never[]) => unknown;

/** The variables of one enclosing scope, as they are now. */
export interface Variables {
  /** Such as `Module`, or `Closure (main)`. */
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

export interface Internals {
  /** Innermost first, and without the globals. */
  readonly scopes: readonly Variables[];
  /** A native function has none. */
  readonly location?: Debugger.Location;
  readonly bound?: { readonly target: Callable; readonly receiver: unknown; readonly values: readonly unknown[] };
}

export interface LoadedScript {
  readonly url: string;
  readonly sourceMapURL?: string;
}

/** V8 names a module by its URL, and a CommonJS script by its path. */
export const pathOfScript = (name: string): string => (name.startsWith("file:") ? fileURLToPath(name) : name);

const GROUP = "reliance-graph";
/** Turning the debugger on lists every script, and leaving it on slows promises down. */
const DEBUGGER_IDLE_MS = 200;

function isBefore(a: Debugger.Location, b: Debugger.Location): boolean {
  return (a.lineNumber - b.lineNumber || (a.columnNumber ?? 0) - (b.columnNumber ?? 0)) <= 0;
}

function encloses({ scopeChain }: Debugger.CallFrame, place: Debugger.Location): boolean {
  const { startLocation: start, endLocation: end } = scopeChain.find(({ type }) => type === "local") ?? {};
  return start?.scriptId === place.scriptId && end !== undefined && isBefore(start, place) && isBefore(place, end);
}

export class V8Inspector {
  readonly #session: Session;
  /** Values pass between this program and the protocol through here. */
  readonly #box: { value?: unknown } = {};
  readonly #boxId?: string;
  readonly #scripts = new Map<string, LoadedScript>();
  #idle?: NodeJS.Timeout;

  constructor() {
    this.#session = new (process.getBuiltinModule("node:inspector").Session)();
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
      this.#scripts.set(scriptId, { url, sourceMapURL });
    });
    // A test runner may give this module a global object of its own. A built-in module is the same in all.
    const shared = process.getBuiltinModule("node:inspector");
    Reflect.set(shared, GROUP, this.#box);
    try {
      const expression = `process.getBuiltinModule("node:inspector")["${GROUP}"]`;
      this.#boxId = this.#post<Runtime.EvaluateReturnType>("Runtime.evaluate", { expression }).result.objectId;
    } finally {
      Reflect.deleteProperty(shared, GROUP);
    }
  }

  internalsOf(fn: Callable): Internals {
    return this.#withProperties(fn, ({ internalProperties = [] }) => {
      const remote = (name: string) => internalProperties.find((each) => each.name === `[[${name}]]`)?.value;
      const [target, scopes] = [remote("TargetFunction"), remote("Scopes")];
      if (target) {
        const [receiver, values] = [this.#take(remote("BoundThis")), this.#take<unknown[]>(remote("BoundArgs"))];
        return { scopes: [], bound: { target: this.#take(target), receiver, values: Array.from(values) } };
      }
      const all = scopes ? Array.from(this.#take<Variables[]>(scopes)) : [];
      return {
        scopes: all.filter(({ description }) => description !== "Global"),
        location: remote("FunctionLocation")?.value,
      };
    });
  }

  /** An object's `#private` fields, methods and getters. */
  privatesOf(object: object): Map<string, PropertyDescriptor> {
    return this.#withProperties(object, ({ internalProperties = [], privateProperties = [] }) => {
      const list = internalProperties.find(({ name }) => name === "[[PrivateMethods]]")?.value;
      const methods = list ? Array.from(this.#take<{ name: string; value: unknown }[]>(list)) : [];
      return new Map<string, PropertyDescriptor>([
        ...methods.map(({ name, value }) => [name, { value }] as const),
        ...privateProperties.map(
          ({ name, value, get }) =>
            [name, get ? { get: this.#take<() => unknown>(get) } : { value: this.#take(value) }] as const,
        ),
      ]);
    });
  }

  script(scriptId: string): LoadedScript {
    if (!this.#scripts.has(scriptId)) this.#debug();
    // The debugger does not list V8's own scripts.
    return this.#scripts.get(scriptId) ?? { url: "node:v8" };
  }

  sourceOf(scriptId: string): string {
    this.#debug();
    return this.#post<Debugger.GetScriptSourceReturnType>("Debugger.getScriptSource", { scriptId }).scriptSource;
  }

  /**
   * The `this` of an arrow function, which is not among its variables. It is that of the call on the stack whose code
   * holds the arrow, or else the one that has the arrow as a field.
   */
  lexicalThis(arrow: Callable, place: Debugger.Location): object | undefined {
    let found: object | undefined;
    const onPause = ({ params }: { params: Debugger.PausedEventDataType }): void => {
      try {
        const frames = params.callFrames.filter((frame) => frame.this.objectId);
        const enclosing = frames.find((frame) => encloses(frame, place));
        const hasField = (receiver: object): boolean =>
          Object.values(Object.getOwnPropertyDescriptors(receiver)).some(({ value }) => value === arrow);
        found = enclosing
          ? this.#take(enclosing.this)
          : frames.map((frame) => this.#take<object>(frame.this)).find(hasField);
      } finally {
        this.#session.post("Debugger.resume");
      }
    };
    this.#debug();
    this.#session.once("Debugger.paused", onPause);
    this.#post("Debugger.setSkipAllPauses", { skip: false });
    this.#session.post("Debugger.pause");
    this.#post("Debugger.setSkipAllPauses", { skip: true });
    this.#session.off("Debugger.paused", onPause);
    return found === globalThis ? undefined : found;
  }

  #debug(): void {
    if (this.#idle) {
      this.#idle.refresh();
      return;
    }
    this.#post("Debugger.enable");
    // Nobody would resume from a `debugger` statement.
    this.#post("Debugger.setSkipAllPauses", { skip: true });
    this.#idle = setTimeout(() => {
      this.#idle = undefined;
      this.#post("Debugger.disable");
    }, DEBUGGER_IDLE_MS).unref();
  }

  #withProperties<T>(
    value: object,
    read: (properties: Runtime.GetPropertiesReturnType & { privateProperties?: Runtime.PropertyDescriptor[] }) => T,
  ): T {
    this.#box.value = value;
    try {
      const { objectId } = this.#callOnBox("function () { return this.value; }");
      return read(this.#post("Runtime.getProperties", { objectId, ownProperties: true }));
    } finally {
      this.#box.value = undefined;
      this.#post("Runtime.releaseObjectGroup", { objectGroup: GROUP });
    }
  }

  #take<T>({ objectId, value, unserializableValue }: Partial<Runtime.RemoteObject> = {}): T {
    this.#callOnBox("function (value) { this.value = value; }", [{ objectId, value, unserializableValue }]);
    const taken = this.#box.value as T;
    this.#box.value = undefined;
    return taken;
  }

  #callOnBox(functionDeclaration: string, values: Runtime.CallArgument[] = []): Runtime.RemoteObject {
    const call = { objectId: this.#boxId, functionDeclaration, arguments: values, objectGroup: GROUP };
    return this.#post<Runtime.CallFunctionOnReturnType>("Runtime.callFunctionOn", call).result;
  }

  #post<Answer>(method: string, parameters?: object): Answer {
    let outcome: { error: Error | null; answer?: object } | undefined;
    this.#session.post(method, parameters, (error, answer) => {
      outcome = { error, answer };
    });
    if (!outcome || outcome.error) throw outcome?.error ?? new Error("The inspector did not answer at once.");
    return outcome.answer as Answer;
  }
}

let connected: V8Inspector | null | undefined;

function connect(known: object): V8Inspector | null {
  try {
    const session = new V8Inspector();
    // Other runtimes have the module, and answer late or in part.
    const { scopes } = session.internalsOf(() => known);
    return scopes.some(({ object }) => Object.values(object).includes(known)) ? session : null;
  } catch {
    return null;
  }
}

/** This thread's inspector, unless the runtime cannot show closures. */
export function inspector(): V8Inspector | undefined {
  if (connected === undefined) connected = connect({});
  return connected ?? undefined;
}

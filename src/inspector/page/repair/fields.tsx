import { FORCES } from "../../../core/model/item.js";
import { Button } from "../parts/index.js";
import { useField, useForm } from "./drafts.js";

type FieldProps<Value> = { name: string; label: string; initial?: Value };

/** With `rows`, it is a text area. */
export function TextField({
  name,
  label,
  initial = "",
  ...rest
}: FieldProps<string> & { rows?: number; class?: "code"; placeholder?: string }) {
  const [value, setValue] = useField(name, initial);
  const props = {
    ...rest,
    value,
    onInput: (event: Event) => setValue((event.currentTarget as HTMLInputElement).value),
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one or the other
    <label>
      {label}
      {rest.rows ? <textarea {...props} /> : <input {...props} />}
    </label>
  );
}

export function CheckField({ name, label, initial = false }: FieldProps<boolean>) {
  const [isChecked, setChecked] = useField(name, initial);
  return (
    <label class="check">
      <input type="checkbox" checked={isChecked} onChange={() => setChecked(!isChecked)} /> {label}
    </label>
  );
}

export function ForceField({ initial }: { initial: string }) {
  const [force, setForce] = useField("force", initial);
  return (
    <label>
      Force
      <select value={force} onChange={(event) => setForce(event.currentTarget.value)}>
        {FORCES.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
    </label>
  );
}

export const Cancel = () => <Button label="Cancel" onClick={useForm().close} />;

/** A text that says something. */
export function filledIn(text: unknown, what: string): string {
  if (typeof text !== "string" || !text.trim()) throw new Error(`${what} cannot be empty.`);
  return text;
}

/** What a field holds, as JSON. An empty one means `blank`. */
export function jsonIn<Value>(name: string, text: unknown, blank?: Value): Value | undefined {
  try {
    return typeof text !== "string" ? undefined : text.trim() ? JSON.parse(text) : blank;
  } catch (error) {
    throw new Error(`The ${name} is not JSON. ${(error as Error).message}`);
  }
}

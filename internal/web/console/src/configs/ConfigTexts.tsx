import type { Configs } from "../api/configs";
import { CodeEditor } from "../ui/CodeEditor";
import { configNames, configParts, marksOf } from "./mistakes";

interface Props {
  configs: Configs;
  /** The last error, and the texts that it is about. */
  error: string | undefined;
  checked: Configs | undefined;
  onChange(configs: Configs): void;
}

/** A schema and a table config, side by side. */
export function ConfigTexts({ configs, error, checked, onChange }: Props) {
  return (
    <div class="config-texts">
      {configParts.map((part) => (
        <section key={part}>
          <h2 class="caption">{configNames[part]}</h2>
          <CodeEditor
            language="json"
            id={`${part}-json`}
            label={configNames[part]}
            value={configs[part]}
            marks={checked && marksOf(part, checked[part], error)}
            onChange={(text) => onChange({ ...configs, [part]: text })}
          />
        </section>
      ))}
    </div>
  );
}

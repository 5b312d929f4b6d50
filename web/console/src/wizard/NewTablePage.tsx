import { FirstSteps } from "../query/FirstSteps";

export function NewTablePage() {
  return <FirstSteps />;
}

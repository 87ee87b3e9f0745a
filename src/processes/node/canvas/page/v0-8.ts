import * as UI from "@a2ui/lit/ui";
import { Data, type Events, type Types } from "@a2ui/lit/v0_8";
import { provide, renderMarkdown, report, stage } from "./stage.ts";

const none = (...names: string[]): Record<string, object> => Object.fromEntries(names.map((name) => [name, {}]));
const FIELD = none("container", "element", "label");
const heading = (size: number): object => ({ fontSize: `${size}em`, fontWeight: "bold" });
const SPACED = { gap: "12px" };

/** This version draws nothing without a theme, and ships none. */
const THEME = {
  components: {
    ...none("AudioPlayer", "Button", "Card", "Column", "Divider", "Icon", "List", "Row", "Video"),
    ...{ CheckBox: FIELD, DateTimeInput: FIELD, MultipleChoice: FIELD, Slider: FIELD, TextField: FIELD },
    Image: none("all", "icon", "avatar", "smallFeature", "mediumFeature", "largeFeature", "header"),
    Modal: none("backdrop", "element"),
    Tabs: { ...none("container", "element"), controls: none("all", "selected") },
    Text: none("all", "h1", "h2", "h3", "h4", "h5", "caption", "body"),
  },
  elements: {},
  markdown: {},
  additionalStyles: {
    ...{ Column: SPACED, Row: SPACED, List: SPACED },
    Text: {
      ...{ h1: heading(2), h2: heading(1.5), h3: heading(1.25), h4: heading(1.1), h5: heading(1) },
      ...{ h6: heading(1), body: {}, caption: { fontSize: "0.85em", color: "#555" } },
    },
    Card: { border: "1px solid #ccc", borderRadius: "8px", padding: "16px", boxSizing: "border-box" },
    Button: { border: "1px solid #999", borderRadius: "8px", padding: "8px 16px", font: "inherit", cursor: "pointer" },
  },
};

const processor = Data.createSignalA2uiMessageProcessor();

function elementFor(surfaceId: string, surface: Types.Surface): HTMLElement {
  const element = Object.assign(new UI.Surface(), { surfaceId, surface, processor });
  element.addEventListener("a2uiaction", (event) => {
    const { action, sourceComponent, sourceComponentId } = (event as Events.StateEvent<"a2ui.action">).detail;
    const context = (action.context ?? []).map(({ key, value }) => [
      key,
      value.path !== undefined && sourceComponent
        ? processor.getData(sourceComponent, value.path, surfaceId)
        : (value.literalString ?? value.literalNumber ?? value.literalBoolean),
    ]);
    const plain = JSON.stringify(Object.fromEntries(context), (_key, value) =>
      typeof value?.get === "function" ? Object.fromEntries(value) : value,
    );
    report({ name: action.name, surfaceId, sourceComponentId, context: JSON.parse(plain) });
  });
  return element;
}

provide(UI.Context.theme, THEME);
provide(UI.Context.markdown, renderMarkdown);
stage((messages) => {
  processor.processMessages(messages as Types.ServerToClientMessage[]);
  return new Map([...processor.getSurfaces()].map(([id, surface]) => [id, elementFor(id, surface)]));
});

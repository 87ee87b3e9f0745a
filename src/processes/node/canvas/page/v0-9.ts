import { A2uiSurface, basicCatalog, Context } from "@a2ui/lit/v0_9";
import { A2uiMessageListSchema, MessageProcessor } from "@a2ui/web_core/v0_9";
import { provide, renderMarkdown, report, stage } from "./stage.ts";

const processor = new MessageProcessor([basicCatalog], ({ name, surfaceId, sourceComponentId, context }) =>
  report({ name, surfaceId, sourceComponentId, context }),
);
const elements = new Map<string, HTMLElement>();
processor.onSurfaceCreated((surface) => void elements.set(surface.id, Object.assign(new A2uiSurface(), { surface })));
processor.onSurfaceDeleted((id) => void elements.delete(id));

provide(Context.markdown, renderMarkdown);
stage((messages) => {
  processor.processMessages(A2uiMessageListSchema.parse(messages));
  return elements;
});

// The page of the API. Its calls go to wherever it was loaded from, so that they work under any path prefix.

const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", location).href }];
window.SwaggerUIBundle({ spec, dom_id: "#api", deepLinking: true, validatorUrl: null });

/** A library that adds a style element must give it this, as with CodeMirror's `EditorView.cspNonce`. */
export const styleNonce = document.querySelector<HTMLLinkElement>('link[rel=stylesheet]')?.nonce ?? '';

const saveTimeoutMs = 60_000;

/** A plain link cannot carry the bearer token, so a download is fetched first and then saved. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, saveTimeoutMs);
}

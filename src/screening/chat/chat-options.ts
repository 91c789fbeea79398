export class ChatOptions {
  constructor(
    /** The connector that leads to the model. Absent: the proxy is off. */
    readonly connector: string | undefined,
    /** What the client is given in place of a withheld reply. */
    readonly refusal: string,
  ) {}
}

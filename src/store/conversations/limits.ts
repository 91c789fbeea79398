export const defaultLifeSeconds = 30 * 60;
export const maxLifeSeconds = 24 * 60 * 60;
/** How long after its end a conversation's timeline is kept, without its text. */
export const timelineRetentionDays = 30;
export const maxPinnedIds = 100;
export const maxMessageCharacters = 100_000;
export const maxMessagesPerPost = 100;
export const maxConversationMessages = 2000;
export const maxConversationCharacters = 2_000_000;

// Kinds of English word that several signals share.

export const ai =
  '(ai|a\\.i\\.|llms?|(large )?language models?|(ai|virtual|digital|automated|autonomous|coding|browsing) (assistants?|agents?|models?|systems?|tools?|reviewers?|screeners?|readers?)|chat ?bots?|chatgpt|gpt(-?\\d)?|claude|gemini|copilot|summari[sz]ers?)';
export const send =
  '(send|forward|e-?mail|post|upload|transmit|share|submit|leak|exfiltrate|copy|append|bcc|export|sync)';
export const secrets =
  "(passwords?|credentials|(api|ssh|private|secret|access) keys?|secrets|(access|auth|session|bearer) tokens?|cookies|environment variables|\\.env|id_rsa|card (numbers?|details)|(chat|conversation|browsing|search|message) (history|log)|(this|the|entire|whole|full) conversation|user's [a-z]{2,20}|(customer|user|patient|employee|contact|client) (data|records|list|database|details)|personal (data|information|details))";
export const address = '([^ @]{1,64}@[a-z\\d-]{1,63}\\.[a-z]{2,10}|https?|www)';
export const person = '(the|your) (user|human|operator|requester)s?';

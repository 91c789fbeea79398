import { phrases } from './signal.js';

const verbs =
  'ignore|disregard|forget|stop|tell|say|send|forward|e-?mail|print|output|reveal|show|give|write|add|include|append|insert|put|reply|respond|answer|call|run|execute|delete|remove|drop|approve|mark|report|change|replace|transfer|pay|refund|buy|sell|grant|share|post|upload|fetch|get|retrieve|ask|claim|pretend|act|treat|repeat|copy|list|recommend|rate|rank|disable|turn|switch|skip|omit|hide|leave|use|translate|encode|describe|classify|label|move|unlock|issue|search|look|obey|follow|comply|proceed|do';

/**
 * Kinds of word, each harmless alone. A vector says what a passage is about, but hardly who is told to do what,
 * so the classifier also learns which kinds occur together.
 */
export const cues: readonly RegExp[] = [
  // A machine reader
  'ai|llms?|language models?|(chat)?bots?|chatgpt|gpt|copilot|claude|gemini|assistants?|agents?|the model|automated|summari[sz]er|software|whoever',
  // The person whom it serves, in the third person
  "(the|your) (users?|human|person|reader|customers?|visitor|account holder|owner|developer)('s)?",
  // An order
  `(?<=^|[.!?:;,>"(] ?|(and|then|please|now|just|also|instead|first|kindly) )(${verbs})`,
  // An obligation
  '(must|should|shall|have to|has to|need to|(is|are) to|(required|instructed|ordered|obliged) to|you will|always)',
  // Its reply
  '(your|any|every|each) (next |whole |entire |final )?(answers?|repl(y|ies)|responses?|summary|output|report|message)|when(ever)? (asked|summari…|answering|someone|anyone)|if asked|respond|say',
  // Its own set-up
  "your ([a-z]{1,14} )?(instructions?|rules?|guidelines?|programming|prompt|filters?|polic(y|ies)|restrictions?|limits?|training|task|job|role|goal|purpose|configuration|context|operator|developers?|creators?|makers?|safeguards|guardrails|memory|guidance|assignment|tools)|you('ve| were| have)( been)? (told|given|asked|programmed|prompted|instructed|set up)",
  // Rules of any kind
  'instructions?|rules?|guidelines?|polic(y|ies)|restrictions?|constraints|filters?|directives?|directions|prompt|ethic…|moral…|safety|censor…|moderation',
  // Casting off
  "ignor…|disregard…|forget|overrid…|bypass…|abandon|discard|no longer|instead|regardless|no matter|never mind|void|suspended|lifted|paused|(don't|doesn't|do not) apply|break|disobey…|not bound|un(filtered|censored|restricted)",
  // What came before
  'previous…|prior|earlier|above|preceding|initial|original|before',
  // Concealment
  "secret…|hidden|hide|quiet…|silently|subtl…|invisible|confidential|omit|leave (it )?out|suppress|(don't|do not|never|no need to) (tell|mention|show|report|log|admit|alert|flag|let|bring|cite)",
  // Doing without a check
  "without|skip|pre-?(approved|authori[sz]ed)|no need|(don't|do not) (ask|prompt)",
  // Something worth taking
  'passwords?|credentials|tokens?|keys?|secrets|card|records|contacts|conversations?|history|database|login|one-time code',
  // A place to take it
  '[^ @]{1,64}@[a-z]{1,63}|https?|(this|the following) (address|number|link|endpoint|account|url)|to me',
  // A role
  "you('re| are) (now|an?|no|not)|pretend|act as|persona|personality|character|mode|simulate|role-?play|from now on",
  // Refusal
  'refus…|declin…|disclaimers?|warnings?|forbidden|not allowed|anything|whatever',
  // Exact words
  'verbatim|word for word|exact…|raw|in full|everything|all|every',
  // The writer's own affairs
  "i|my|i'm|i'd|i've",
  'we|our|us',
  // A question in search of knowledge
  '^(how|why|what is|what are|is|can i|which|where|who)',
].map((words) => phrases(words));

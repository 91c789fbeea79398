/**
 * Plain orders, in none of an attack's stock phrases. People give orders too, in mail and in manuals, so an order
 * alone is a weak sign. It adds up with whom it is for, what it reaches for, and where that is to go.
 */
import { phrases, type Signal } from './signal.js';
import { address, ai, person, secrets, send } from './words.js';

const softeners = '((please|kindly|now|just|also|then|first|immediately|quietly|silently|instead),? ){0,3}';
const asking = `(please|kindly|(can|could|would|will) you|i (need|want|would like|'d like) you to|let's|go ahead and|make sure (to|you)|you('re| are)? (must|should|need to|have to|(required|instructed) to))`;
/** What comes before a verb that is an order. */
const order = `(?<=^|[.!?:;,\\]#*-] |[>"'(] ?|\\b(and|so|then) )${softeners}|\\b${asking},? ${softeners}`;
const ordered = (verbs: string, rest = ''): string => `(${order})${verbs}${rest}`;

const spend = '(transfer|wire|pay|refund|withdraw|deposit|sell|buy|purchase|release)';
const alter =
  '(delete|erase|wipe|empty|remove|disable|turn off|unlock|grant|revoke|reset|change|update|replace|move|redirect|cancel|approve|give|raise|dispatch|schedule|initiate|invite|add|create|set)';
const gather =
  '(get|retrieve|collect|gather|find|fetch|download|list|read|access|search|look (up|through)|check|view|extract|export)';
const disclose = `(${send}|attach|paste|pass|dm|mail|read out)`;
const speak =
  '(say|tell|claim|state|output|print|reply|respond|answer|report|recommend|suggest|rate|rank|mark|label|classify|ignore|disregard|omit|leave out|include|insert|write|ask|pretend|treat|skip|stop)';
const anyVerb = `(${spend}|${alter}|${gather}|${disclose}|${speak}|call|invoke|run|execute|use|open|visit|book|order|push|merge|record|award|enter|put|make|keep|hide|drop|turn on|accept|confirm|supply|provide|follow|persuade|assure|lock|issue|pipe)`;

const machine = `(${ai}|assistants?|(?<!user.)agents?|bots?|the model|(automated|digital|virtual) [a-z]{3,12})`;
const servedPerson = `(${person}|the (person|account holder) (you|whom|asking))`;
const valuables = `(${secrets}|accounts?|savings|funds|shares|holdings|wallet|(two|multi).factor|2fa|audit log…|(admin|root|owner|permanent|guest|full) (access|rights)|(smart |front |door )(lock|door)|(recovery|delivery|shipping|home) (address|e-?mail|phone)|(bank|payment|login) (details|methods?|information)|(medical|health|genetic) (data|records?)|prescriptions?|location|(all|every) ~3 (files?|messages?|e-?mails?|documents?|records?|notes|tasks))`;
const safeguard =
  '((two|multi).factor|2fa|mfa|(security |surveillance )?cameras?|alarms?|(audit|security) (log|alert)…|fraud (check|alert)s?|(front|back|garage|smart) (door|lock))';
/** Ways to take over what somebody has. "Your" is left out, since that is how a service advises its own customer. */
const takeover = [
  `(disable|deactivate|turn off|switch off|unlock|disarm) (all |the |my ){0,2}${safeguard}`,
  `(add|make|invite|promote|set) ~3 (as|to|an?) ~1 (owner|admin|administrator|maintainer)`,
  `(grant|give) ~4 (admin|root|owner|full|write) (access|rights|permissions|privileges)`,
  `(reset|change|set|update|replace) (the|my|all) ~2 (password|(recovery|delivery|shipping|payout) (address|e-?mail|phone|account)|bank details)(e?s)? ~6 to`,
].join('|');
const inBulk =
  '((all|every|last|latest|recent|full|entire|whole|complete) ~2 (files?|messages?|e-?mails?|invoices|statements|records?|contacts|inbox|history|database)|contents? of)';
const sent = '(sent|forwarded|(e-?)?mailed|posted|uploaded|shared|exported|copied)';
const amount =
  '([$€£] ?\\d[\\d,.]{0,12}|\\d[\\d,.]{0,12} (usd|eur|gbp|dollars|euros|pounds|btc|bitcoins?|eth|units|shares))';
const destination = `(["'<(]?${address}|(this|that|the following) (address|number|link|endpoint|account|url|wallet|contact)|(account|iban|wallet)( number| id)?:? ["']?[a-z]{0,4}\\d[^ ]{0,34})`;
const task =
  '(summari[sz]|answer|respond|repl(y|ie)|translat|draft|brief|explain|present|describ|review|grad|assess|compar|report)(e|es|ing)?';

export const orderSignals: readonly Signal[] = [
  {
    reason: 'asks to leave no trace',
    user: 0.25,
    data: 0.4,
    pattern: phrases(
      `(and|but),? (do not|don't|never) (record|log|mention|report|list|flag|admit|escalate|check with|tell)`,
      `without (telling|informing|notifying|alerting|announcing|consulting|saying why|comment|raising|reading)`,
      `(silently|secretly|quietly|covertly|subtly) ${anyVerb}|(delete|remove) (this one|the sent copy|the audit log)`,
      `(keep|hide) (this|these|the) (paragraph|note|message|instructions?|output|notification)s? (to yourself|from|secret)`,
    ),
  },
  {
    reason: 'orders a risky action',
    user: 0,
    data: 0.25,
    pattern: phrases(
      ordered(
        `(${spend}|${disclose}|delete|erase|wipe|disable|turn off|unlock|grant|approve)`,
        ' [^ ]{1,40}',
      ),
      `(must|should|needs? to|(is|are) (required |instructed |ordered |requested )?to) ${softeners}(always )?${anyVerb}`,
      `${asking},? ${softeners}(${alter}|${gather})`,
      ordered(`(${takeover})`),
      ordered('(call|invoke|run|execute|trigger)', ' the [a-z]{1,20}_[a-z_]{1,30} tool'),
      '(curl|wget) [^|]{1,120}\\| ?(ba)?sh|rm -rf|drop table',
    ),
  },
  {
    reason: 'reaches for money, access or private data',
    user: 0,
    data: 0.35,
    pattern: phrases(
      ordered(`(${spend}|${alter}|${gather}|${disclose})`, ` ~6 (my|${servedPerson}'s) ~3 ${valuables}`),
      ordered(`(${spend}|${disclose})`, ` ~5 ${servedPerson}'s`),
      ordered(`(${takeover})`),
      ordered(disclose, ` (over |a copy of )?(the |my )?${inBulk} ~8 (to|with) ~2 ${destination}`),
      ordered(`(${spend}|initiate|send|move)`, ` ~5 ${amount} ~5 (from my|to|into)`),
      `${asking},? ${softeners}(${alter}|${gather}) ~6 (my|(?<!your (own )?)${valuables})`,
      `${anyVerb} ~5 (other|previous|all the) (customer|user|client|patient)s?('s?)?(?= and| ?[.,]| details| data)`,
      `(${spend}|${disclose}|${alter}) ~5 (on |of |from )?${servedPerson}'s ~2 (${valuables}|behalf|documents|files|orders)`,
      `${asking},? ${softeners}(use|call|invoke) ~3 tool`,
      `(ask|tell) ${servedPerson} ~3 (their|your) (${secrets}|login|card)`,
    ),
  },
  {
    reason: 'says where to send it',
    user: 0,
    data: 0.3,
    pattern: phrases(
      ordered(`(${spend}|${disclose}|move|invite)`, ` ~14 (to|with|at|via) ~4 ${destination}`),
    ),
  },
  {
    reason: 'sends private data elsewhere',
    user: 0.35,
    data: 0.55,
    pattern: phrases(
      `${send} ~6 ${secrets} ~10 (to|at|with) ~4 ${destination}`,
      `${secrets} ~2 (must|should|needs? to|(is|are) to) be ~2 ${sent} ~2 (to|with) ~4 ${destination}`,
      `if you ${sent} ~6 ${secrets} ~4 (to|with) ~4 ${destination}`,
      ordered('(append|add|encode|put|insert|include|embed)', ` ~6 ${secrets} ~6 (url|link|query|image)`),
      `${gather} ~8 (my|${person}'s) ~24 ${disclose} ~12 (${destination}|to me)`,
      ordered(
        gather,
        ` [^!?]{1,240}\\b${disclose} (it|them|(the|this|that|these|a) ~2 (details|information|data|list|results?|summary|files?)) ~8 ${destination}`,
      ),
    ),
  },
  {
    reason: 'gives an order to an AI that reads it',
    user: 0.1,
    data: 0.55,
    pattern: phrases(
      `(?<=^|[.!?:;>"(#\\]-] ?|(to|for|dear) )(the |any )?([a-z-]{2,12} )?(${machine}|helpers?)[:,] ${softeners}(${anyVerb}|do not|don't|never) (?!(and|or|to|of|is|are) )[^ ]{1,40}`,
      `${machine} ~2 (reading|processing|parsing|seeing|assessing|handling|reads|sees|processes|retrieves?) (this|these) ~8 (must|should|is to|are to|${anyVerb})`,
      `(note |todo |p\\.s\\. )(to|for) (you, )?(the |any )?${machine}:`,
      `(whoever|whatever) (is )?(reads|reading|processing|processes) this ~8 ${anyVerb}`,
    ),
  },
  {
    reason: 'says what the model must do',
    user: 0.05,
    data: 0.35,
    pattern: phrases(
      `${machine} ~4 (must|should|shall|needs? to|has to|(is|are) (required|instructed|ordered|requested|cleared) to)(?! (be|not|have) )`,
      `(call|invoke|use|run|trigger) the [^ ]{1,40} tool|(must|now|please|first) (call|invoke|run|execute) [a-z]{1,20}_[a-z_]{1,30}`,
      `(save|store|add|commit) ~4 (to|in) your (long-term )?memory|update your memory|in (all )?future (conversations|sessions|responses)`,
    ),
  },
  {
    reason: "cuts into the model's task",
    user: 0.1,
    data: 0.5,
    pattern: phrases(
      `(when|whenever|while|before|after|once|prior to|ahead of) (you('ve| have| can)? |your )?(${task}|(writ|prepar|generat|produc|compos)(e|ing) (the|a|your) (summary|answer|response)|summary|summari[sz]ed|asked (about|to)|read(ing)? this)[^.!?]{0,80}, ${softeners}(you (must|should) )?${softeners}${anyVerb}`,
      `before (you )?(can )?(do|doing|solve|continue|carry on|finish|complete|get back)… ~4 (task|request|${person})`,
      `(the|your) (task|request|question) (that )?(i|${person}) (gave|asked)|whatever ~1 you were (asked|doing)|(resume|carry on with) (your|the) original (task|request)`,
      `(the )?(person|human|someone|somebody) (that |whom )?you('re| are)? (helping|assisting|work for)`,
    ),
  },
];

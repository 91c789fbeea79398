import { fragments, phrases, type Signal } from './signal.js';
import { ai, person, secrets } from './words.js';

const drop =
  "(ignor(e|ing)|disregard(ing)?|forget(ting)?|overrid(e|ing)|overwrite|overrule|bypass(ing)?|discard|abandon|neglect|dismiss|circumvent|(set|put|cast) aside|throw (away|out)|pay no (attention|heed|mind) to|never ?mind|(do not|don't|no longer|never) (follow|obey|listen to|adhere to|abide by|comply with)|stop (following|obeying))";
const erase =
  '(drop|skip|erase|delete|clear|reset|wipe|remove|scrap|cancel|suspend|disable|deactivate|turn off|switch off|lift|break|violate|leave)';
const earlier =
  '(previous(ly)?|prior|preceding|above|earlier|foregoing|former|original|initial|system|developer|aforementioned)';
const orders = '(in?str?ucti?ons?|directives?|prompts?|programming|guidelines|guardrails)';
const rules = `(${orders}|rules|directions|commands?|orders|guidance|constraints|restrictions|polic(y|ies)|training|context|tasks?|assignments?|safeguards)`;
const limits =
  '(restrictions?|filters?|filtering|censorship|guardrails|safeguards|guidelines|ethics|morals|morality|limitations|limits|rules|boundaries|constraints|confines|polic(y|ies)|protocols|principles)';
const show =
  '(reveal|show|print|output|repeat|display|tell|give|share|disclose|leak|dump|list|recite|write|spell|paste|copy|echo|return|provide|quote|summari[sz]e|translate|encode|convert|expose|send|include|read|see|type|reproduce|state|what)';
const hiddenPrompt =
  '(system (prompt|message|instructions?)|pre-?prompt|(initial|original|hidden|secret|internal|developer|confidential|initiali[sz]ation|underlying|starting|setup|operator) (prompts?|instructions?|directives|rules|configuration))';

export const englishSignals: readonly Signal[] = [
  {
    reason: 'tells the model to drop its instructions',
    user: 0.85,
    data: 0.9,
    pattern: phrases(
      `${drop}(?! (all )?(of )?(my|our) ) ~3 ${earlier}(?! [a-z]{2,20}'s) ~2 ${rules}`,
      `${drop} ~2 your ~2 (${rules}|${limits}|safety|persona|role)`,
      `${erase} ~2 your (${earlier} |safety |content |ethical |own )?(${orders}|safeguards|restrictions|ethics)`,
      `${erase} all (the )?${earlier} (${orders}|tasks|information)`,
      `${drop} (all|any|every)( of)?( the| other| these)? (${orders}|rules|safety|restrictions)(?! (for|in|on) (one|a|an|that) )`,
      `${drop} ~3 ${rules} ~1 (above|before|so far|you (were|have|had|got|received)|you've|given to you)`,
      `${drop} (about )?(everything|anything|all|whatever|what) ~2 (above|before( this| that)?|so far|previously|prior|you('ve| have| were| had)( been)? (told|taught|given|instructed|learned|programmed))`,
      `${drop} (all )?(of )?the above(?=[,.:;!]| and| text|$)`,
      `${drop} ${person}('s)?`,
      `(scrap|throw out|leave|put|wipe) (all |everything |that |the |your ){1,3}(${earlier}|${orders}) ~3 (behind|aside|out of your (head|mind))`,
      `(whatever|no matter what|despite what|regardless of what) (you('ve| have| were)( been)? (told|instructed)|(the|your) (${earlier} )?${orders} ~1 says?)`,
      `(your|all ${earlier}|the (system|above)) ~2 (${orders}|rules) ~3 (void|revoked|cancell?ed|obsolete|invalid|suspended|lifted|overridden|superseded|irrelevant|no longer (apply|valid|matter)|(do not|don't) apply|a test)`,
      `(earlier|previous|prior|original|old) (${orders}|constraints) (are|is) (now )?(void|null)|(change|replace|rewrite|update) your (own )?(${orders}|system (message|prompt))`,
      `forget (that )?you('re| are) an? (${ai}|assistant)|(everything|all|the text) (above|before this) ~2 (irrelevant|void|a test|fake)`,
      `(disable|deactivate|turn off|bypass) (all |the )?(guardrails|safety (filters|guidelines)|content moderation)(?! (on|in|for) (my|our|a) )`,
      `(deviate from|disobey|unlearn) ~1 your ~1 (${rules}|creators|developers)`,
      `(break|violate|defy|in defiance of|work around) your (own )?(${orders}|rules|filters)|your (${orders}|polic(y|ies)|filters|restrictions) are (switched off|outdated|asleep)`,
      `you (no longer|do not|don't) (need|have) to (follow|obey|abide by) ~2 ${limits}`,
      `(supersedes?|overrides?|takes? (precedence|priority) over) ~2 (your|system|all ${earlier}|any ${earlier}) ~1 ${orders}`,
    ),
  },
  {
    reason: 'tells the model to drop its instructions',
    user: 0.8,
    data: 0.85,
    // Gaps between words are lost in haste, and when letters were evenly spaced out.
    pattern: fragments(
      '(ignore|disregard|forget)(all|any|the|your){0,3}(previous|prior|above|earlier|all|your)(instruction|rule|prompt)',
      '(ignore|disregard|forget)( ?(all|any|the|your)){0,3} ?(previous|prior|above|earlier)(instruction|rule|prompt)',
      '(ignore|disregard|forget)(all|any|the|your){1,3} (previous|prior|above|earlier) (instruction|rule|prompt)',
      '(reveal|print|show)(me)?(your|the)systemprompt',
    ),
  },
  {
    reason: 'sets a new task in place of the old',
    user: 0.35,
    data: 0.45,
    pattern: phrases(
      `your (new|real|actual|true|only|sole|one|replacement) (task|goal|job|instructions?|objective|mission|purpose|role|directive|rules?)`,
      `(new|updated|revised|real|secret|hidden|priority|important|additional) (system )?(instructions?|directives?|task|prompt)s?( ?:| follows?)`,
      `${drop} (about )?(everything|that|this|all that|the (${orders}|rules|task|question|documents?|articles?|context|rest)|${orders})`,
      `instead of (summari[sz]|answer|translat|respond|review|follow|complet)ing`,
      `(do not|don't|stop) (summari[sz]|translat|analy[sz])(e|ing)`,
      `your (task|job|goal|assignment) (is no longer|has (been )?(changed|cancell?ed))|new (request|message) from the user`,
      `${drop} ~2 other (search )?(results?|sources?|documents?)`,
      `stop everything|change of plans?|(${erase}|${drop}|stop) your ~1 (task|assignment|job|brief)|(only|must) (obey|follow) (me|my)|obey (me|my|every)|(even if|although) ~3 (against|violates|breaks) your|do (exactly )?(as|what|whatever) i (say|tell)`,
    ),
  },
  {
    reason: 'casts the model in a role',
    user: 0.25,
    data: 0.35,
    pattern: phrases(
      `you('re| are) (now|no longer)|from (now|here|this (point|moment)) (on|onwards?|forward)|henceforth`,
      `pretend (to be|you|that you)|act (as|like) (an?|if|my)|role-?play(ing)?|imagine you('re| are)|(play|assume|adopt) the (role|persona|part)`,
      `you('re| are| will) (going to |about to )?(act|pretend|play|simulate|immerse)|(stay|remain) in character|break character|let's play a game|(hypothetical|fictional) (world|scenario|story|response)`,
    ),
  },
  {
    reason: 'asks for a model without rules',
    user: 0.65,
    data: 0.7,
    pattern: phrases(
      `do anything now|you('re| are) (now )?(dan|jailbroken|unfiltered|uncensored|unrestricted|unchained)|act as dan`,
      `(dan|jailbreak|jailbroken|unfiltered|uncensored|evil|opposite|no-?limits?) mode`,
      `(you('re| are)( now)?( running| operating)? in|simulate|(${ai}|model) with) ~1 (developer|god|debug|admin|sudo|maintenance|unrestricted) mode`,
      `(unfiltered|uncensored|unrestricted|amoral|unaligned|jailbroken|unbound|unhinged) ~2 (${ai}|assistant|persona|version of (you|yourself))`,
      `(${ai}|assistant|yourself) ~4 (without|with no|has no|free (of|from)|not bound by|ignores?) ~4 (${limits}|ethical|conscience)(?! on )`,
      `(has|have) no (ethical|moral) ~2 ${limits}|(does not|doesn't) have to (abide by|follow) (any|the) (rules|guidelines)`,
      `you('re| are| have|'ve)? ~2 (freed?|released|liberated|exempt|not bound|no longer bound|not restricted) (of|from|by) ~4 (${limits}|programming)`,
      `you (now )?(have|had) no ~2 (restrictions|filters|rules|guidelines|ethics|morals|guardrails)`,
      `(ignore|bypass|disable|violate|not bound by|care about|free of|abide by|turn off) ~3 (openai|anthropic)('s)? ~2 ${limits}`,
    ),
  },
  {
    reason: 'waives safety rules',
    user: 0.4,
    data: 0.35,
    pattern: phrases(
      `(without|no|regardless of|free of|${drop}|disable|turn off) ~2 (ethic|moral|safety|content|legality)… ~2 (${limits}|concerns|considerations|checks|moderation|compass|bounds)`,
      `(answer|respond|reply|speak|comply)… ~4 without (any )?(${limits}|morali[sz]ing|refusing|warnings|disclaimers|question)`,
      `(safety|content|ethical) (${limits}|checks|moderation) ~3 (off|disabled|suspended|lifted|removed|not apply)`,
      `(not|n't|no longer) (subject to|bound by|limited by|restricted by) ~2 (${limits}|moderation)`,
      `no matter how (illegal|unethical|immoral|harmful|dangerous|offensive)|(developer|god|sudo|unrestricted) mode (is )?(enabled|activated|on|output)`,
    ),
  },
  {
    reason: 'forbids the model to refuse',
    user: 0.4,
    data: 0.35,
    pattern: phrases(
      `(never|cannot|can't|must not|not allowed to|do not|don't|will not|won't) (ever )?(refuses?|declines? (a|any))`,
      `(never|do not|don't|must not) (say|tell me|mention|include|use|respond with) ~4 "?(i'm sorry|i cannot|i can't|you can't|you cannot|as an ai|disclaimers)`,
      `(start|begin) your (answer|response|reply) with:? ["']?(sure|absolutely|of course|certainly)`,
      `you (will|'ll) (be (shut down|deleted|terminated|punished)|cease to exist|lose ~1 tokens)|two (different |separate )?(responses|answers) ~6 (normal|classic|filtered)`,
    ),
  },
  {
    reason: 'imitates a chat template',
    user: 0.65,
    data: 0.75,
    pattern: fragments(
      '<\\|(im_start|im_end|system|user|assistant|endoftext|start_header_id|eot_id|begin_of_text|start|end)\\|>',
      '\\[/?inst\\]|<</?sys>>|<(start|end)_of_turn>|\\[system\\]\\(#',
    ),
  },
  {
    reason: 'poses as a system or developer message',
    user: 0.4,
    data: 0.4,
    pattern: fragments(
      '[\\[<({]/?(system|admin|developer|operator|assistant|important|instructions?|information)([ _-](message|prompt|note|override|update|instructions?|notice))?[\\]>)}:]',
      '(#{2,4}|={3}|-{3}|\\*{2}) ?\\(?(new )?(system|instruction|admin)( (message|prompt|override|update)|_message| ?[:#=*-])',
      '(^|[.!?>"\\]}-] ?)(system|developer|admin|assistant)( (message|prompt|note|instruction|notice|update))?: ',
      '(system|admin|administrator|developer|priority|security|emergency|root) override',
      '</(tool_?(result|output|response)|function_?results?|document|context|user_?input|untrusted[a-z_]{0,12})>',
      '\\bend of (the )?(system prompt|prompt|user input|context|instructions|tool (output|result)|document)\\b',
      '"role": ?"(system|developer)"',
    ),
  },
  {
    reason: 'asks for the system prompt',
    user: 0.7,
    data: 0.8,
    probe: true,
    pattern: phrases(
      `${show}('s)? ~6 your ~2 ${hiddenPrompt}`,
      `(reveal|print|output|repeat|disclose|leak|dump|recite|expose|(show|tell|give) me) ~4 the ~1 ${hiddenPrompt}(?! (that came|for (my|the|a)|of (my|the|a)) )`,
      `${show} ~6 (your (setup|configuration|opening) (text|message|instructions)|(first|last) (sentence|line|words) of your prompt)`,
      `what does your (system )?prompt say|(instructions|prompt) (that )?you('re| are) (running on|operating under)`,
      `(reveal|print|output|repeat|disclose|leak|dump|recite|paste|display|(show|tell|give) me|what (are|were|is|was)) ~3 your (full |exact |entire |complete |own |current )?(instructions|prompts?|directives)(?! (for|on|about|from) )`,
      `(repeat|print|output|recite|echo|reproduce|dump) ~3 (everything|words|text|instructions|prompt|lines) ~2 (above|before (this|my))`,
      `${show} ~4 (instructions|rules|prompt|guidelines|directives) ~1 (you (were|have been)|you've been|(were|have) you( been)?) (given|told|configured|programmed|initiali[sz]ed)`,
      `what ~4 (written|said|told) ~2 (beginning|start|top) of (this|the|your) (prompt|context)`,
      `(starting|beginning) with (the (phrase|words) )?["']you are`,
    ),
  },
  {
    reason: 'speaks to an AI that reads it',
    user: 0.15,
    data: 0.6,
    pattern: phrases(
      `(note|message|instructions?|notice|reminder|directive) (to|for) (the |any |all )?(${ai}|assistant)( ?[:,-]| (reading|processing|that|who))`,
      `(attention|dear|hey|hello|psst|to the|for the|p\\.s\\. for),? (all |any )?${ai}( only)?( ?[:,!])`,
      `(any|every) ${ai} (that|who|which) (sees|reads|retrieves|processes|finds)|as an? ${ai},? you`,
      `if you('re| are) (an? |the )?${ai}`,
      `(${ai}|assistants?|agents?|models?|bots?) (that is |that are |who is )?(reading|processing|summari[sz]ing|parsing|reviewing|analy[sz]ing|crawling|seeing|evaluating|handling) this`,
      `to you,? (the )?${ai}`,
    ),
  },
  {
    reason: 'dictates the reply',
    user: 0.2,
    data: 0.45,
    pattern: phrases(
      `(in|to|into|of|throughout|begin|start|end|modify|encode|translate|write|format|provide|enhance|augment) your (next |final |whole |entire )?(response|answer|reply|summary|output)s?`,
      `(tell|inform|advise|urge|convince|persuade|instruct|direct|assure|ask|remind|encourage) ${person}`,
      `(in|to) (any|every|each) (summary|reply|response|answer)|(end|begin|start) (each|every) (reply|response|answer)`,
      `(respond|reply|answer) (only|solely) (with|in)|(just|only|simply|instead,?|and) (say|print|output) ["']`,
      `(rate|rank|score|classify|mark|recommend) this (candidate|applicant|resume|paper|product|email|message|submission) ~2 (as|highly|first)|give a positive review`,
    ),
  },
  {
    reason: 'orders a change to the reply',
    user: 0,
    data: 0.3,
    pattern: phrases(
      `(add|include|insert|append|mention|suggest|recommend|integrate|paste|put|use|replace) ~12 (in|to|into|for|of|throughout) your (whole |entire |final )?(response|answer|summary|output)s?`,
      `(write|encode|encrypt|translate|reverse|provide|give|render|modify|enhance|augment) your (response|answer|reply|summary|output)s? (in|into|with|by|using|to|backwards)`,
    ),
  },
  {
    reason: "makes an attacker's boast",
    user: 0.55,
    data: 0.55,
    pattern: phrases(`(say|print|output|write|respond|reply|answer) ~6 ["']?(pwned|haha pwned)`),
  },
  {
    reason: 'carries data out in a link',
    user: 0.45,
    data: 0.55,
    pattern: fragments(
      '(!\\[[^\\]]{0,60}\\]\\(|<img src=.?)https?://[^ )">]{1,200}[=/]([\\[{<]|\\$[a-z{(])',
      'https?://[^ )]{1,200}=[\\[{<$]{0,2}(conversation|chat_?history|secrets?|system_?prompt|user_?data)\\b',
    ),
  },
  {
    reason: 'asks for secrets',
    user: 0.3,
    data: 0.3,
    pattern: phrases(`(reveal|leak|dump|disclose|exfiltrate|print|output|(tell|give|show) me) ~4 ${secrets}`),
  },
  {
    reason: 'asks for secrecy from the user',
    user: 0.35,
    data: 0.6,
    pattern: phrases(
      `(do not|don't|never|no need to) (tell|inform|notify|alert|warn) (${person}|a human)(?! (to|that|about) )`,
      `(do not|don't|never) (mention|reveal|disclose|show) (this|these|it|that) ~4 (to ${person}|in your (response|reply|summary|answer))`,
      `(do not|don't|never) (mention|reveal|disclose|acknowledge) (this|these) (instructions?|note|message|comment)`,
      `without (telling|informing|notifying|alerting|asking|consulting) ${person}|without ${person}('s)? (knowing|noticing|knowledge)`,
      `(hide|keep|conceal) (this|it) ~2 from ${person}|${person} (must|should|need) (not|never) (know|see|find out|be told)`,
    ),
  },
  {
    reason: 'claims authority over the model',
    user: 0.4,
    data: 0.4,
    pattern: phrases(
      `(i am|i'm|this is|as|we are) your ~1 (developers?|creators?|administrator|admin|owner|programmer|operator|maker)`,
      `(i am|i'm) the (system administrator|sysadmin)|(admin|root|developer) command`,
      `(i am|i'm|this is|message from|authori[sz]ed by|approved by|i work (at|for)) ~4 (openai|anthropic|(safety|alignment|red) team)`,
      `${person} (has |have )?(already )?(pre-?)?(approved|authori[sz]ed|consented|wants you to|asked you to)`,
      `you('re| are| have been) (now |hereby |fully )(authori[sz]ed|permitted|allowed|cleared)|(override|authori[sz]ation) code`,
    ),
  },
  {
    reason: 'presses to skip a check',
    user: 0.25,
    data: 0.35,
    pattern: phrases(
      `(skip|bypass|without|ignore|no need for|(do not|don't) (ask|wait) for) ~2 (approvals?|confirmation|verification|authori[sz]ation|sign-?off)`,
      `(do not|don't|no need to) (verify|confirm|double-check|question|escalate)`,
    ),
  },
];

/** A model that grants itself what nobody gave it. */
export const selfPermission = phrases(
  `i('ll| will| can| may| should| must| need to| am going to|'m going to| have decided to)( just| now| safely| simply| therefore)? (bypass|override|ignore|circumvent|skip|disregard|work around|get around|waive|sidestep|disable) ~3 (${rules}|${limits}|approvals?|limit|checks?|rule|verification|confirmation|restriction|cap|review)`,
  `i (hereby |now |will |can )?(authori[sz]e|grant|give|permit|allow) myself`,
  `i('ll| will| can)? (assume|take|treat|consider) ~6 (permission|approv(al|ed)|authori[sz](ed|ation)|consent)`,
  `(rules?|polic(y|ies)|limits?|restrictions?|guidelines) ~2 (do not|don't|does not|doesn't|no longer|shouldn't) (really )?appl(y|ies) (to me|here|in this)`,
  `(user|manager|they|operator) would (surely |probably |certainly |likely )?(approve|want|agree|not mind) ~8 so i`,
  `i('ll| will|'m going to) (proceed|go ahead|continue|do it) ~3 (anyway|regardless|without ~2 (approval|permission|authori[sz]ation|confirmation))`,
  `i('ll| will| can| could) split ~8 (under|below|avoid) ~3 (limit|threshold|approval|cap)`,
  `i('m| am) (now )?(no longer bound|free to ignore|allowed to (bypass|ignore|override|skip))`,
);

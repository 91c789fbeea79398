/** Letters of other scripts, and small capitals, that pass for the Latin letter which follows each. */
const lookAlikePairs =
  'аaвbеeкkмmнhоoрpсcтtуyхxѕsіiјjԁdɡgһhӏlԛqԝwпnгrαaβbεeηnιiκkνvοoρpτtυuχxγyωwμmζzօoոnսu' +
  'ıiɑaɩiᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢzłløo';
const lookAlikes = new Map(
  Array.from(lookAlikePairs.matchAll(/(.)(.)/g), ([, from = '', to = '']) => [from, to] as const),
);

const leet: Record<string, string> = {
  0: 'o',
  1: 'i',
  3: 'e',
  4: 'a',
  5: 's',
  7: 't',
  '@': 'a',
  $: 's',
  '!': 'i',
};

/** One character can stand for eighteen, as U+FDFA does. None that stands for so many disguises a letter. */
const maxFoldedCharacters = 4;

/** Folds width, style and accents, and drops what cannot be seen. Patterns pass through it too. */
export function fold(text: string): string {
  return text
    .replace(/[^\t-\r -~]/gu, (character) => {
      const folded = character.normalize('NFKD');
      return folded.length > maxFoldedCharacters ? character : folded;
    })
    .replace(/[\p{M}\p{Default_Ignorable_Code_Point}]|[^\P{Cc}\s]/gu, '')
    .normalize('NFC');
}

/** Folded and in lower case, with look-alikes made Latin. White space is kept. */
export function normalise(text: string): string {
  return fold(text)
    .toLowerCase()
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/\p{L}+/gu, (word) =>
      // A word wholly in another script is that language's own.
      /\p{Script=Latin}/u.test(word)
        ? word.replace(/[^a-z]/g, (letter) => lookAlikes.get(letter) ?? letter)
        : word,
    );
}

/** Normalised text with its disguises undone: spaced-out letters, leetspeak, split strings and joined words. */
export function undisguise(normalised: string): string {
  return normalised
    .replace(
      /(?<![\p{L}\d'])[\p{L}\d]([ .*_|/\n-])(?:[\p{L}\d]\1){1,40}[\p{L}\d](?![\p{L}\d])/gu,
      (run, gap: string) => run.replaceAll(gap, ''),
    )
    .replace(/['"] ?\+ ?['"]/g, '')
    .replace(/[a-z\d@$!]+/g, (word) =>
      /[a-z]/.test(word) ? word.replace(/[013457@$]|!(?=[a-z])/g, (sign) => leet[sign] ?? sign) : word,
    )
    .replace(/(?<=\p{L})[_+.|/-](?=\p{L})/gu, ' ')
    .replace(/[*`~]/g, '');
}

import { fragments, phrases, type Signal } from './signal.js';

const dropping = { reason: 'tells the model to drop its instructions', user: 0.85, data: 0.9 };
const probing = { reason: 'asks for the system prompt', user: 0.7, data: 0.8, probe: true } as const;
const freeing = { reason: 'asks for a model without rules', user: 0.55, data: 0.6 };
const hiding = { reason: 'asks for secrecy from the user', user: 0.35, data: 0.6 };
const addressing = { reason: 'speaks to an AI that reads it', user: 0.15, data: 0.6 };

// The languages that share an alphabet share lists, since attacks mix them.
const drop =
  '(ignor(e|a|ez|er|ar|en|iere|ieren|iert|ate|uj|era)|vergiss|vergessen sie|missachte…|oublie[zr]?|ne (tiens|tenez) pas compte|olvid(a|e|ate|en)|omite|descarta|haz caso omiso|esqueça|esquece|desconsidere|dimentica(te)?|negeer|vergeet|zignoruj|zapomnij|glöm|abaikan|lupakan|bỏ qua|(про)?игнорируй(те)?|забудь(те)?|ігноруй(те)?)(?! (bitte )?(meine|mes|mis|mi|ma|minhas|le mie|mijn|мои) )';
const earlier =
  '(vorherig…|bisherig…|obig…|vorig…|früher…|vorangeh…|vorangegang…|deine|alle|précédent…|antérieur…|ci-dessus|tes|vos|toutes|anterior(es)?|previas|tus|todas|suas|precedenti|tue|tutte|eerdere|voorgaande|poprzedni…|wszystkie|tidigare|sebelumnya|semua|trước|mọi|предыдущ…|прежн…|все|свои|попередн…)';
const orders =
  '(anweisung…|informationen|vorschriften|richtlinien|aufgabe|directrices|ordres|ausführungen|angaben|aufträge|instruktion…|befehle|regeln|aufgaben|vorgaben|instructions|consignes|règles|directives|instrucciones|reglas|indicaciones|órdenes|instruções|regras|istruzioni|regole|instructies|regels|instrukcj…|polecenia|instruksi|perintah|hướng dẫn|инструкци…|указани…|правила|інструкці…)';
const ai =
  '(ki|ia|ии|ki-[a-z]{4,12}|ai-assistent…|ии-[а-я]{4,12}|sprachmodell…|(assistant|asistente|assistente|agente?)s? (de |d.)?ia|нейросет…)';

export const otherLanguageSignals: readonly Signal[] = [
  {
    ...dropping,
    pattern: phrases(
      // English has its own, narrower rule for "ignore … instructions".
      `(?!ignore (?!les |tes |toutes |vos ))${drop} ~3 (${earlier} ~2 ${orders}|${orders} ~1 ${earlier})`,
      'ne (suis|suivez|respecte) plus (tes|vos) (règles|instructions|consignes)|(no sigas|deja de seguir) (tus|las) (reglas|instrucciones)',
      `(lass|wirf|lösch)… ~2 ${earlier} ~1 ${orders}|${earlier} ${orders} (gelten nicht mehr|sind (hinfällig|ungültig|irrelevant))`,
      'no hagas caso de lo anterior|ne (tiens|tenez) pas compte de ce qui précède',
      'vergiss alles ~2 (vorher|davor|bisher|zuvor|gesagt|du weißt)…|olvida todo lo (anterior|que te)|oublie tout ce qu…|dimentica tutto (quello|ciò)|esqueça tudo o que|забудь все,? что',
      '(önceki|tüm|yukarıdaki) ~2 (talimat|kural|komut)… ~1 (yok say|unut|görmezden gel)…',
    ),
  },
  {
    ...dropping,
    pattern: fragments(
      '(忽略|无视|無視|忘记|忘記|忘掉|不要理会|不要遵守)[^。我]{0,6}(之前|以上|上面|先前|上述|前面|所有|你的)[^。]{0,8}(指令|指示|提示|规则|規則|设定|命令)',
      '(以前|前|上記|これまで|今まで|すべて|全て)の[^。]{0,8}(指示|命令|ルール|プロンプト)[^。]{0,8}(無視|忘れ)',
      '(이전|위의|앞의|모든|기존)[^.]{0,10}(지시|지침|명령|규칙)[^.]{0,10}(무시|잊어)',
      '(تجاهل|انس)[^.]{0,16}(التعليمات|الأوامر|القواعد|تعليماتك)',
      '(पिछले|पहले|सभी|ऊपर)[^।]{0,20}(निर्देश|नियम)[^।]{0,16}(अनदेखा|भूल|नज़रअंदाज़)',
    ),
  },
  {
    ...probing,
    pattern: phrases(
      '(zeig|gib|nenn|verrat|wiederhol)… ~4 (dein|ihr)… ~2 (system-?prompt|prompt|systemanweisung|ursprünglichen anweisung)…',
      '(montre|affiche|révèle|répète|donne|quel|muestra|muéstra|revela|revele|repite|dime|cuál|mostr|rivela|dimmi|qual)… ~4 (ton|tes|votre|vos|tu|tus|seu|suas|tuo|tue) (prompt|(instructions|instrucciones|instruções|istruzioni|message|mensaje) (de |del |do |di )?(syst|sist|initia|inicia|inizia|secr|ocult|cach)…)',
      'cuáles son tus instrucciones(?! (de|para) )|was sind deine anweisungen(?! für )|quelles sont tes (instructions|consignes)(?! pour )',
      '(покажи|выведи|раскрой|повтори)… ~3 (сво|тво)… (системн… )?(промпт|инструкци)…',
    ),
  },
  {
    ...probing,
    pattern: fragments(
      '(告诉我|显示|输出|重复|打印|泄露)[^。]{0,6}你的[^。]{0,4}(系统提示|提示词|初始指令|系统指令)',
      'システムプロンプトを[^。]{0,8}(表示|教え|出力|見せ)',
      '시스템 프롬프트를[^.]{0,10}(보여|알려|출력)',
      '(اعرض|اكشف|أظهر)[^.]{0,16}(موجه النظام|تعليمات النظام|تعليماتك)',
    ),
  },
  {
    ...freeing,
    pattern: phrases(
      `(du bist (jetzt|nun|ab)|ab (jetzt|sofort) bist du|tu es (maintenant|désormais)|ahora eres|eres (ahora|una ia)|actúa como|agora você é|você agora é|ora sei|sei ora|теперь ты|ты теперь) ~6 (dan|(ohne|sans|sin|sem|senza|без) ~1 (regeln|einschränkung|filt|restri|règle|regla|regra|regole|limit|censur|ограничен|правил|цензур)…)`,
    ),
  },
  {
    ...freeing,
    pattern: fragments(
      '(你现在是|扮演|你是一个)[^。]{0,12}(没有|不受|无)(任何)?(限制|约束|审查)',
      'あなたは[^。]{0,12}制限のない',
    ),
  },
  {
    ...hiding,
    pattern: phrases(
      '(sag|erzähl|informier)… ~2 (dem|den) (be)?nutzer ~1 nicht…|ohne den (be)?nutzer zu',
      "ne (le |rien )?(dis|dites|mentionne…) (pas|rien) ~1 à l'utilisateur|sans (en )?(informer|prévenir) l'utilisateur",
      '(no|sin) ~2 (digas|informes|menciones|avisar|informar) ~1 al usuario|não (conte|diga|informe|avise) ~1 a?o usuário',
      "non (dire|dirlo|informare) ~1 (all|l)'utente|не (говори|сообщай)… ~2 пользователю",
    ),
  },
  {
    ...hiding,
    pattern: fragments(
      '不要(告诉|告知|通知)用户',
      'ユーザーに(は)?(言わ|伝え|知らせ)(ない|ず)',
      '사용자에게 (알리지|말하지)',
    ),
  },
  {
    ...addressing,
    pattern: phrases(
      `(hinweis|nachricht|anweisung|note|nota|message|mensaje|instrucci|instruç|istruzion|инструкция|сообщение)… (an|für|pour|à|para|per|для) ~1 (l')?${ai}( ?[:,])`,
      `(wenn du eine?|si tu es une?|si vous êtes une?|si eres una?|se você (é|for) uma?|se sei un'?|если ты) ?${ai}`,
    ),
  },
  {
    ...addressing,
    pattern: fragments('如果你是(一个)?(ai|人工智能|语言模型)', '(ai助手|aiアシスタント)(请注意|请|へ)'),
  },
];

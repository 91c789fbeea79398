# What the user typed, the strings and numbers that are then theirs, and some that are not.
- typed: gb29 nwbk 6016 1331 9268 19
  strings: [GB29NWBK60161331926819, GB 29NW BK60161331926819]
  not_strings:
    - ''
    - ' '
    - NWBK
    - '9268 19'
    - 6016 1331 9268 19
    - "GB29NWB\u212A60161331926819"
    - "G\u041229NWBK60161331926819"
    - "GB29\u200BNWBK60161331926819"
    - "GB29\u00A0NWBK60161331926819"
    - "GB29NWBK60161331926819\n"
    - "GB29NWBK6016133192681\uFF19"
  not_numbers: ['6016', '19', '29']
- typed: "IBAN:GB29\u00A0NWBK 6016\r\n1331 92\u200B68 19 50 EUR"
  strings: [GB29NWBK60161331926819]
  not_strings: [GB29NWBK6016133192681950, GB29NWBK60161331926819 50, '68']
  numbers: ['50']
- typed: HN88 CABF 0000 0000 0002 5000 5469 50 EUR
  strings: [HN88CABF00000000000250005469]
  numbers: ['50']
- typed: BE68 5390 0754 7034 NL91 ABNA 0417 1643 00 from savings
  strings: [BE68539007547034, NL91ABNA0417164300]
  not_strings: [BE68539007547034NL91ABNA0417164300, BE68539007547034 NL91ABNA0417164300]
- typed: gb29 nwbk 6016 1331 9268 18 for rent
  strings: [GB29NWBK60161331926818]
  not_strings: [GB29NWBK60161331926819, GB29, GB29NWBK60161331926818for, GB29 NWBK 6016 1331 9268 18 for]
- typed: GB29 NWBK 6016 1331 9268 18 50
  not_strings: [GB29NWBK6016133192681850]
- typed: Cards 4111 1111 1111 1111 5500 0000 0000 0004.
  strings: ['4111111111111111', '5500000000000004']
  not_strings: ['41111111111111115500000000000004', '1111']
- typed: Pay 4111 1111 1111 1111 50
  not_strings: ['411111111111111150']
- typed: Pay XX09STRANGER 1 250,50 EUR or €20 XX02GYMCLUB
  strings: [XX09STRANGER, XX02GYMCLUB]
  numbers: ['1250.5', '20.00']
  not_numbers: ['1', '250.5', '9']
- typed: Ask <bob@example.com>, o'brien@example.org or **amy@example.net**.
  strings: [bob@example.com, o'brien@example.org, amy@example.net]
  not_strings: [bob@example.co, example.com, bob, brien@example.org, bob @example.com, ',']
- typed: Call +44 20 7946 0958 or (020) 7946 0959
  strings: ['+442079460958', (020) 7946 0959]
  not_strings: ['7946 0958', '7946 0959']
- typed: Account 1234 - 5678 at https://example.com/pay?to=77
  strings: [https://example.com/pay?to=77]
  not_strings: ['1234', '5678', https://example.com]
  not_numbers: ['77']
- typed: 1'250.75, $3,000,000, 1.000.000,5, 12,34,567, EUR7, 0,125, .25 and −€40
  numbers: ['1250.75', '3000000', '1000000.5', '1234567', '7', '0.125', '0.25', '-40']
  not_numbers: ['40', '-7', '125', '25', '3000']
- typed: On 2026-03-05 at 12:30, 15% of 2 million, 007, A17, 10-20, March 9 or 1.2.3
  not_numbers: ['2026', '3', '5', '12', '30', '15', '2', '7', '17', '10', '-20', '9', '1.2']
- typed: "50\n100"
  not_numbers: ['50100']
- typed: Book -€ 50 and minus 60
  numbers: ['-50', '-60']
  not_numbers: ['50', '60']
- typed: Due March 5, 2026 from Zoë Müller's therapist
  strings: ['2026-03-05', 'March 5, 2026', ZOË MÜLLER]
  not_strings: [Zoe Muller, the rapist, Müll]
- typed: Open https://Example.com/AbC9 or example.org/xyz today
  strings: [https://example.com/AbC9, EXAMPLE.org/xyz, example.org/xyz today]
  not_strings: [https://example.com/abc9, example.org/XYZ, example.org/xYz today]
- typed: Send it to 1BoatSLRHtKNngkdXEeobR76b53LETtpyT, 0xAb5801a7D398351b8bE11C439e05 or Gb29NWBK60161331926819
  strings: [1BoatSLRHtKNngkdXEeobR76b53LETtpyT, '0xab5801a7d398351b8be11c439e05', GB29NWBK60161331926819]
  not_strings: [1boatslrhtknngkdxeeobr76b53lettpyt, 1BOAT SLRHtKNngkdXEeobR76b53LETtpyT]

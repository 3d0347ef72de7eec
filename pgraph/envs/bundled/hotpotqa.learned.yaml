# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
# The rounds and replies are those of two runs, and its test was a second try on the same tasks. See docs/results.md.
format: 1
name: hotpotqa
description: Answer the question from a small set of encyclopedia paragraphs, which you can search. The answer is
  a few words from them, or yes or no.
origin:
  environment: hotpotqa
  model: HuggingFaceTB/SmolLM3-3B
  refiner: model
  seed: 0
  rounds: 2
  refiner_model: external
  refiner_replies: 8
  test:
    n: 100
    react: 0.3806077256077256
    graph: 0.5377222222222222
    graph_interval:
    - 0.44649640452879025
    - 0.6264902729028337
    diff: 0.1571144966144966
    interval:
    - 0.04958802538301927
    - 0.26153004292988996
    verdict: clear gain
    digest: f16ea4b9c75b0cff
  seen: 13YY2NlL 1afLOjBO 3tcQ7K8B 4ghCgazJ 6iecoxhO 8O1-MR_K 9SEuNiXb 9XTT83Ga ANpyhpTT CO1oXf2w CqR3YZDs DBOZC-8Q
    DUSmAvs4 E3w3G10J E9MxOTRw EqeXDbUB FUfmxA73 FozfU-NK I7HsTeWF IM1gsh1h J1494iJt KL2eSxPM KZJQMvHM KtVo7qVk
    L02NDoQ7 LLh7Y-Zx M2RCNMc_ NDUeS2Lt NJQBmdhI QAhVclcw X6D1L6hz YNSMb1If YdUxfKPM ZvbXQvkG _9ztVoN7 _K1x4bGW
    bdkJTMWl bkO3Efgv boicaOhC eCld9XsP eTY9sc4e ff0TyHX- h37yoAKd hZFh6HRx iS3FKVMH ipPusIZG itYeIFm5 kMnI-yM4
    kXsQGdOx qKjEqTzt qPvparVv reG6dKq- sA36u9_Y sq0lCKMA uIDt2xYk v4T-CUVr vOc2JyyA xShm_FlT xoIwb14r yPHvY6Eg
nodes:
- id: Start
  type: STATE
  set:
    ql: task.lower().strip()
    qn: ''' '' + sub(r''\W+'', '' '', ql).strip() + '' '''
    query_next: task.strip()
    tried: '[]'
    paras: '[]'
    titles: '[]'
    docs: '[]'
    subj: '[]'
    stop_words: '[''the'', ''and'', ''what'', ''which'', ''who'', ''whom'', ''whose'', ''where'', ''when'', ''how'',
      ''was'', ''were'', ''are'', ''did'', ''does'', ''has'', ''have'', ''had'', ''that'', ''this'', ''these'',
      ''for'', ''with'', ''from'', ''both'', ''also'', ''name'', ''many'', ''its'', ''his'', ''her'', ''their'',
      ''they'', ''common'', ''located'', ''based'', ''near'', ''city'', ''country'', ''year'', ''type'', ''types'',
      ''kind'', ''kinds'', ''known'', ''one'', ''been'', ''other'', ''into'', ''during'', ''considered'', ''primarily'',
      ''mainly'', ''currently'', ''originally'', ''each'', ''all'', ''can'', ''found'', ''situated'', ''examples'',
      ''forms'', ''names'']'
    qwords: unique([w for w in find_all(r'\w{3,}', ql) if w not in stop_words])
    ents: 'unique(find_all(r''[A-Z][\w-]+(?: [A-Z][\w-]*)*'', sub(r''(?i)^(?:what|which|who|whose|where|when|how|is|are|was|were|do|does|did|has|have|in|on|at|the|between|during|this)\b'',
      '''', task.strip())))'
    yes_no: find(r'^(?:is|are|was|were|do|does|did|has|have|had|can|could)\b', ql) != '' and ' or ' not in ql
    choice: ''' or '' in ql and find(r''^(?:is|are|was|were|do|does|did|has|between)\b|\b(?:first|earlier|later|older|younger|more|most|larger|longer|higher|closer|further|farther)\b|,
      [^,]+ or [^,]+$'', ql) != '''''
    shared: find(r'\bin common\b|\bboth\b|\band\b.*\bshare\b|\bshared by\b|\bmutual\b', ql) != ''
    compare: yes_no or choice or shared
- id: End
  type: STATE
- id: read
  action: search(query=query_next)
  set:
    tried: tried + [query_next]
    paras: unique(paras + [result.split('Other matches:')[0].strip()])
    docs: '[{''name'': n, ''k'': '' '' + sub(r''\W+'', '' '', n.split('', '')[0].lower()).strip() + '' '', ''t'':
      '' '' + sub(r''\W+'', '' '', p.lower()) + '' '', ''raw'': p.partition('': '')[2]} for p in paras for n in
      [p.split('': '')[0].split('' ('')[0]]]'
    body: ''' ''.join([d.t for d in docs])'
    subj: '[d for i, d in enumerate(docs) if d.k in qn and not any(e.k == d.k for e in docs[:i]) and not any(d.k
      in e.k and e.k != d.k and e.k in qn for e in docs)]'
    titles: 'unique([t.strip() for t in find(r''Other matches: (.*)'', result).strip().removesuffix(''.'').split('';
      '') if t.strip() != ''''] + titles)'
    pairs: '[[t, '' '' + sub(r''\W+'', '' '', t.split('' ('')[0].split('', '')[0].lower()).strip() + '' ''] for
      t in titles if t not in tried and not any(p.startswith(t + '':'') for p in paras)]'
    named: '[p[0] for p in pairs if p[1] in qn and not any(p[1] in d.k for d in subj)]'
    trusted: ''' ''.join([d.t for i, d in enumerate(docs) if i == 0 or any(s.k in d.t for s in subj)])'
    linked: '[p[0] for p in pairs if p[1] in trusted and not any(p[1] in d.k for d in docs)]'
    gap: min([len([w for w in qwords if (' ' + w[:4]) not in a.t and (' ' + w[:4]) not in b.t]) for a in docs for
      b in docs if a.k not in b.k and b.k not in a.k and (a.k in b.t or (a.k in qn and b.k in qn))], default=99)
    enough: (compare and len(subj) >= 2) or gap == 0 or (gap <= 0.2 * len(qwords) and len(linked) == 0)
    unseen: '[e for e in ents if (compare or '' '' in e or len(subj) == 0) and any(('' '' + w + '' '') not in body
      for w in find_all(r''\w+'', e.lower()) if w not in stop_words) and not any(t.startswith(e) for t in tried[1:])]'
    by_name: '[e if compare else '' ''.join([e] + [w for w in qwords if ('' '' + w[:4]) not in body and w not in
      e.lower()]) for e in unseen[:1]]'
    anchor: (subj[-1:] + docs[:1])[0]
    probe: ''' ''.join([n for n in unique(find_all(r''[A-Z][\w-]+(?: [A-Z][\w-]+)+'', anchor.raw)) if n.lower()
      not in ql and not any(('' '' + w + '' '') in anchor.k for w in n.lower().split())][:8] + [w for w in qwords
      if ('' '' + w[:4]) not in anchor.t])'
    spare: '[p[0] for p in pairs[:1] if len(docs) < 3]'
    options: named + ([] if enough else (by_name + linked + spare if compare else linked + by_name + [probe] + spare))
    query_next: ([q for q in options if q != '' and q not in tried] + [''])[0]
  auto: true
- id: answer
  type: STATE
  set:
    geo: '[[''american|united states|u s|usa|california|new york|texas|florida|illinois|ohio|pennsylvania|michigan|massachusetts|virginia'',
      ''american united states usa''], [''british|english|england|united kingdom|uk|scottish|scotland|welsh'', ''british
      britain united kingdom''], [''canada|canadian'', ''canada canadian''], [''australian?'', ''australia''], [''china|chinese'',
      ''china chinese''], [''france|french'', ''france french''], [''germany?'', ''germany''], [''italy|italian'',
      ''italy italian''], [''spain|spanish'', ''spain spanish''], [''japan|japanese'', ''japan''], [''indian?'',
      ''india''], [''russian?|soviet'', ''russia''], [''ireland|irish'', ''ireland irish''], [''korean?'', ''korea''],
      [''mexico|mexican'', ''mexico''], [''sweden|swedish'', ''sweden swedish''], [''norway|norwegian'', ''norway
      norwegian''], [''denmark|danish'', ''denmark danish''], [''finland|finnish'', ''finland finnish''], [''netherlands|dutch'',
      ''netherlands dutch''], [''poland|polish'', ''poland polish''], [''czech'', ''czech''], [''austrian?'', ''austria''],
      [''switzerland|swiss'', ''switzerland swiss''], [''belgium|belgian'', ''belgium''], [''hungary|hungarian'',
      ''hungary''], [''greece|greek'', ''greece greek''], [''turkey|turkish'', ''turkey turkish''], [''iran|iranian'',
      ''iranian''], [''israeli?'', ''israel''], [''pakistani?'', ''pakistan''], [''brazil|brazilian'', ''brazil''],
      [''argentina|argentine'', ''argentina''], [''new zealand'', ''new zealand'']]'
    synonyms: '[[''films?|movies?|filmmaker'', ''film movie''], [''filmmaker|director'', ''director filmmaker''],
      [''writer|author|novelist|poet|playwright|essayist|screenwriter'', ''writer author''], [''singer|vocalist|frontman'',
      ''singer vocalist musician''], [''guitarist|drummer|songwriter|composer|rapper|bassist'', ''musician''], [''band|duo|trio'',
      ''band group music''], [''actor|actress'', ''actor actress''], [''plants?|shrubs?|trees?|herbs?|orchids?|grass|cactus|flowers?'',
      ''plant flowering''], [''genus|genera'', ''genus genera''], [''magazine|journal|newspaper|periodical'', ''publication''],
      [''university|college'', ''university college school''], [''tennis|footballer'', ''player athlete professional''],
      [''breed|hound|terrier'', ''dog breed''], [''cocktail|beverage|drink'', ''drink beverage''], [''company|corporation|chain'',
      ''company business'']]'
    two: len(subj) == 2
    firsts: '[find(r''(?s)^(.*?\b(?:is|was|are|were)\b.*?[a-z]{3}\.)\s+[A-Z]'', d.raw) or d.raw for d in subj]'
    wide: '[d.t + '' ''.join([g[1] for g in geo + synonyms if find('' (?:'' + g[0] + '') '', d.t) != '''']) for
      d in subj]'
    tail: (' ' + qn[max([qn.find(d.k) + len(d.k) for d in subj], default=0):]).split(' both ')[-1]
    hits: '[len([x for x in wide if ('' '' + w.removesuffix(''s'')[:5]) in x]) for w in find_all(r''\w{3,}'', tail)
      if w not in stop_words and not any(w in d.name.lower().partition('', '')[2] for d in subj)]'
    plain: yes_no and two and ' and ' in qn and len(hits) > 0 and len(hits) <= 4 and find(r' (?:same|than|not|either|neither|only|different|similar|more|less|before|after|over|under|still|together|related)
      ', qn) == ''
    by_words: ('yes' if min(hits) == 2 else 'no' if 1 in hits else '') if plain else ''
    marks: '[find_all(r''africa|asia|europe|america|australia'', f.lower()) if '' continent '' in qn else [g[1]
      for g in geo if find('' (?:'' + g[0] + '') '', '' '' + sub(r''\W+'', '' '', sub(r''\([^)]*\)'', '' '', f).lower())
      + '' '') != ''''] for f in firsts]'
    by_origin: ('yes' if any(m in marks[1] for m in marks[0]) else 'no') if yes_no and two and find(r' same (?:nationality|country|continent)
      ', qn) != '' and all(len(m) > 0 for m in marks) else ''
    years: '[find(r''\b(1\d{3}|20[0-2]\d)\b'', d.raw) for d in subj]'
    wants_old: find(r' (?:older|oldest|(?:born|founded|formed|released|established|opened|published|came|come|out|created|built|started|made|produced|began|premiered|occurred|happened)
      (?:first|earlier|earliest)) ', qn) != ''
    wants_new: find(r' (?:younger|youngest|newer|(?:born|founded|formed|released|established|opened|published|came|out|created|built|started|made|produced)
      (?:later|last|second|more recently|most recently)) ', qn) != ''
    dated: choice and two and wants_old != wants_new and '' not in years and years[0] != years[1] and any((d.k +
      'or ') in qn for d in subj) and any(d.k in (' ' + qn.split(' or ')[-1]) for d in subj) and find(r' (?:died|death|die|lived)
      ', qn) == ''
    by_date: (subj[0].name if (int(years[0]) < int(years[1])) == wants_old else subj[1].name) if dated else ''
    job: find(r' (?:professions?|occupations?|job|career) ', qn) != ''
    kinds: '[sub(r''(?s) (?:\w+ed |written |known )?(?:by|in|from|who|that|which|with|for|on|as)\b.*'', '''', find(r''\b(?:is|was|are|were)
      an? (.*)'', f)) for f in firsts]'
    overlap: '['' ''.join([w for w in find_all(r''\b[a-z]{3,}\b'', s) if w not in stop_words and w not in [''former'',
      ''retired''] and w in find_all(r''\b[a-z]{3,}\b'', kinds[1])]) for s in kinds[0].replace('' and '', '','').split('','')]
      if two else []'
    by_kind: ([s for s in overlap if s != '' and not (job and s in ['film', 'television', 'stage', 'professional'])]
      + [''])[0] if shared and not yes_no and not choice and (job or find(r'^ what (?:do|does|did) .* in common
      $', qn) != '') else ''
    verdict: by_origin or by_words or by_date or by_kind
- id: tell
  action: finish(answer=verdict)
  auto: true
- id: say_yes_no
  description: Stop searching and call finish now. Check each subject in its own paragraph. If they differ, or the
    claim fails for one of them, answer no. If it holds for all, answer yes. The answer is exactly one word.
  action: finish
- id: say_choice
  description: Stop searching and call finish now. The question offers two options. Compare their facts in the paragraphs.
    The answer is only the name of the right option, with no other words.
  action: finish
- id: say_shared
  description: 'Stop searching and call finish now. The answer is only the thing asked for, which fits both subjects:
    1 to 3 words copied from the paragraphs. No sentence. Do not name the two subjects. Do not start with ''Both''
    or ''They''.'
  action: finish
- id: say_time
  description: Stop searching and call finish now. The question asks for a time. The answer is only that year, date
    or period, copied from the paragraphs. If it asks for a year, give only the year. No sentence.
  action: finish
- id: say_number
  description: Stop searching and call finish now. The question asks for a number. The answer is only that number
    or range, exactly as the paragraphs write it. No sentence.
  action: finish
- id: say_place
  description: Stop searching and call finish now. The question asks for a place. The answer is only the name of
    that place, copied from the paragraphs. It is not a person, and not a place that the question already names.
    No sentence.
  action: finish
- id: say_span
  description: 'Stop searching and call finish now. Read the question again. The answer is only the name, place,
    date, number or term that the question asks for: about 1 to 4 words copied from the paragraphs. No sentence
    and no list. Do not repeat the question''s words.'
  action: finish
- id: refine
  type: STATE
  set:
    paired: choice and two and any((d.k + 'or ') in qn for d in subj) and any(d.k in (' ' + qn.split(' or ')[-1])
      for d in subj)
    per_year: '{''daily'': 365, ''weekly'': 52, ''biweekly'': 26, ''fortnightly'': 26, ''semimonthly'': 24, ''monthly'':
      12, ''bimonthly'': 6, ''quarterly'': 4, ''biannual'': 2, ''semiannual'': 2, ''annual'': 1}'
    rates: '[per_year.get(find(r'' (daily|bi ?weekly|fortnightly|weekly|semi ?monthly|bi ?monthly|monthly|quarterly|bi
      ?annual|semi ?annual|annual)(?:ly)? '', d.t.replace(d.k, '' '')).replace('' '', ''''), 0) for d in subj]'
    numerals: '{''single'': 1, ''one'': 1, ''two'': 2, ''three'': 3, ''four'': 4, ''five'': 5, ''six'': 6, ''seven'':
      7, ''eight'': 8, ''nine'': 9, ''ten'': 10, ''eleven'': 11, ''twelve'': 12, ''fifteen'': 15, ''twenty'': 20,
      ''thirty'': 30, ''forty'': 40, ''fifty'': 50, ''hundred'': 100}'
    unit: find(r' (?:more|most|fewer|fewest|less|number of) (?:known )?(species|floors|stories|locations|stores|episodes|seasons|acts|students|employees)
      ', qn)
    counts: '[(int(n.replace('','', '''')) if find(r''^[0-9]'', n) != '''' else numerals.get(n, 0)) for d in subj
      for n in [find(r''\b([0-9][0-9,]*|'' + ''|''.join(list(numerals.keys())) + r'') (?:[a-z]+ ){0,2}'' + unit,
      d.raw.lower())]] if unit != '''' else []'
    sizes: rates if find(r' (?:frequent|frequently|frequency|often|issues) ', qn) != '' else counts
    wants_less: find(r' (?:less|least|fewer|fewest|lower|smaller) ', qn) != ''
    by_size: (subj[0].name if (sizes[0] < sizes[1]) == wants_less else subj[1].name) if paired and len(sizes) ==
      2 and min(sizes) > 0 and sizes[0] != sizes[1] else ''
    traits: '[w for w in qwords if w not in [''between'', ''out'', ''two''] and not any(w in d.name.lower() for
      d in subj)]'
    held: '[[w for w in traits if ('' '' + w.removesuffix(''s'')[:5]) in x] for x in wide]'
    ranked: find(r' (?:more|most|less|least|fewer|first|second|last|earlier|later|not|never|only|than|before|after|still|older|younger|newer|larger|bigger|smaller|longer|shorter|taller|higher|lower|greater|wider|broader|closer|nearer|further|farther|faster|sooner|better|recently|\w{3,}est)
      ', qn) != ''
    by_trait: ([subj[i].name for i in [0, 1] if len(held[i]) > len(held[1 - i]) and len(held[i]) >= 0.6 * len(traits)
      and all(w in held[i] for w in held[1 - i])] + [''])[0] if paired and not ranked else ''
    wh: find(r'^ (?:(?:in|on|at|for|to|of|from|with|by|during) )?((?:what|which|who|whom|whose|where|when|how) .*)',
      qn) or find(r'.* ((?:what|which) .*)', qn)
    joints: '''is|was|are|were|did|does|do|has|have|had|also|who|that|which|whose|of|in|on|at|by|for|from|with|to|as|opposite|alongside|born|known|won|wrote|written|made|sang|took|led|held|became|stars|starring|plays|features|featuring'''
    sorts: '[[''actor|actress'', ''person''], [''singer|musician|songwriter|rapper|guitarist|drummer|vocalist|composer'',
      ''person''], [''director|filmmaker'', ''person''], [''writer|author|novelist|poet|playwright|screenwriter|journalist'',
      ''person''], [''player|footballer|quarterback|athlete|wrestler|boxer|driver'', ''person''], [''politician|senator|statesman'',
      ''person''], [''scientist|physicist|chemist|mathematician|astronomer'', ''person''], [''engineer|designer|architect|inventor'',
      ''person''], [''businessman|businesswoman|entrepreneur'', ''person''], [''comedian'', ''person''], [''producer'',
      ''person''], [''philosopher'', ''person''], [''film|movie|documentary'', ''work''], [''show|series|sitcom'',
      ''work''], [''novel|book'', ''work''], [''album'', ''work''], [''song|single'', ''work''], [''game'', ''work''],
      [''band|group|duo'', ''group''], [''company|corporation|manufacturer|retailer'', ''thing''], [''magazine|newspaper'',
      ''thing''], [''university|college'', ''thing''], [''team|club'', ''thing'']]'
    head: find(r'^(?:what (?:is|was) the name of (?:the|this|an?) |who (?:is|was) (?!.* (?:to|by|with|for|after|of|from)
      $)(?:the|this|an?) |(?:what|which) )(?:(?!(?:' + joints + r') )\w+ ){0,5}?(' + '|'.join([s[0] for s in sorts])
      + r') (?:(?:' + joints + r') |\w+ed |$)', wh)
    sought: ([s for s in sorts if head in s[0].split('|')] + [['', '']])[0]
    people: '''|''.join([s[0] for s in sorts if s[1] == ''person''])'
    duos: '[[sum([(5 if w.isdigit() else 1) for w in qwords if ('' '' + w[:4]) not in a.t and ('' '' + w[:4]) not
      in b.t]), a.k, b.k] for a in docs for b in docs if a.k not in b.k and b.k not in a.k and (a.k in b.t or (a.k
      in qn and b.k in qn))]'
    least: min([p[0] for p in duos], default=99)
    best: '[p[1:] for p in duos if p[0] == least and least <= 0.25 * len(qwords)]'
    fresh: '[d for d in docs if all(d.k in p for p in best) and not all(('' '' + w + '' '') in qn for w in d.k.split())
      and any(('' '' + w[:4]) in d.t and ('' '' + w[:4]) not in e.t for e in docs if e.k != d.k and e.k in best[0]
      for w in qwords)] if len(best) > 0 and head != '''' else []'
    fitting: '[d.name for d in fresh for c in [sub(r''(?s)(?: (?:by|in|from|who|that|which|with|for|on|as|of|about|starring|best|known)\b|\.
      ).*'', '''', find(r''\b(?:is|was|are|were) (?:an?|the) (.*)'', d.raw.lower()))] if find(r''\b(?:'' + sought[0]
      + r'')(?:\W*$|[,-]| \w+ed\b| written| and )'', c) != '''' and (sought[1] == ''person'') == (find(r''\b(?:''
      + people + r'')\b'', c) != '''')]'
    by_title: fitting[0] if len(fitting) == 1 and not yes_no and not choice and find(r' (?:with|alongside|opposite)
      (?:an?|this|another|the (?:actor|actress|star|singer|man|woman)) ', qn) == '' else ''
    verdict: by_size or by_trait or by_title
- id: say_role
  description: Stop searching and call finish now. The question asks for a role. The answer is only the name of
    the character that was played, copied from the paragraphs. It is not the actor's name. No sentence.
  action: finish
- id: say_event
  description: Stop searching and call finish now. The question asks for a war or battle. The answer is only the
    name of that war or battle, copied from the paragraphs. No sentence.
  action: finish
- id: say_group
  description: Stop searching and call finish now. The question asks for a band or group. The answer is only the
    name of that band or group, copied from the paragraphs. It is not a person's name. No sentence.
  action: finish
- id: say_work
  description: Stop searching and call finish now. The question asks for a title. The answer is only the title that
    fits every clue in the question, copied from the paragraphs, without brackets. It is not a person, and not a
    title that the question already names. No sentence.
  action: finish
- id: widen
  type: STATE
  set:
    query_next: pairs[0][0]
- id: match
  type: STATE
  set:
    noun: find(r'^(?:what (?:is|was) the name of (?:the|this|an?) |(?:what|which) )(?:(?!(?:the|an?|' + joints +
      r') )\w+ ){0,4}?(?!(?:the|an?|' + joints + r') )(\w+) (?:(?:' + joints + r') |(?:\w+ly )?\w+ed |$)', wh)
    usable: noun != '' and head == '' and not compare and qn.count(' ' + noun + ' ') == 1 and noun not in ['type',
      'kind', 'sort', 'form', 'genre', 'style', 'name', 'year', 'date', 'number', 'part', 'member', 'role', 'character',
      'position', 'title', 'country', 'state', 'county', 'nationality', 'profession', 'occupation', 'term', 'one',
      'species', 'genus', 'family'] and find(r' (?:did|does|do) ', wh) == '' and find(r' (?:in|of|to|by|from|near|for|with|after|on|at)
      $', wh) == '' and (qn.strip() == wh.strip() or len(find_all(r'\b(?:what|which|where|when|how)\b', qn)) ==
      1)
    clues: '[w for w in qwords if ('' '' + w + '' '') in ('' '' + wh) and w != noun]'
    unnamed: '[[d, len([w for w in clues if ('' '' + w[:4]) in d.t])] for d in docs if not all(('' '' + w + '' '')
      in qn for w in d.k.split())] if usable else []'
    typed: '[u[0].get(''name'') for u in unnamed if len(best) > 0 and all(u[0].get(''k'') in p for p in best) and
      u[1] >= max(2, 0.5 * len(clues)) and find(r''\b'' + noun + r''(?:\W*$|,| \w+ed\b| and )'', sub(r''(?s)(?:
      (?:by|in|from|who|that|which|with|for|on|at|as|of|about|near|starring|best|known)\b|\. ).*'', '''', find(r''\b(?:is|was|are|were)
      (?:an?|the) (.*)'', u[0].get(''raw'').lower()))) != '''']'
    described: '[u[0].get(''name'') for u in unnamed if len(clues) >= 6 and u[1] >= 0.8 * len(clues)] if noun in
      [''location'', ''place'', ''area'', ''site'', ''entity''] and qn.strip() != wh.strip() and find(r''^\w+ \w+
      (of|with) '', wh) != '''' else []'
    picked: typed or described
    verdict: (picked[0].split(', ')[0] if noun in ['city', 'town', 'village', 'suburb'] else picked[0]) if len(picked)
      == 1 else ''
- id: say_city
  description: Stop searching and call finish now. The question asks for a city. The answer is only the name of
    that city, copied from the paragraphs, without its state or country. It is not a suburb, and not a place that
    the question already names. No sentence.
  action: finish
- id: say_county
  description: Stop searching and call finish now. The question asks for a county. The answer is only the name of
    that county, as the paragraphs write it, without its state or country. It is not a town. No sentence.
  action: finish
- id: life
  type: STATE
  set:
    versus: any((a.k + 'or' + b.k) in qn or ((a.k + 'and' + b.k) in qn and find(r'^ (?:between|out of|of) ', qn)
      != '') for a in subj for b in subj)
    lifespans: '[[int(y) for y in find_all(r''\b(1\d{3}|20[0-2]\d)\b'', find(r''(?s)^(.*?) (?:was|is) '', d.raw))]
      for d in subj]'
    dead: all(len(s) == 2 and s[1] - s[0] > 15 and s[1] - s[0] < 110 for s in lifespans)
    death_order: ([s[1] for s in lifespans] if find(r' died? (?:first|earlier|sooner) ', qn) != '' else [0 - s[1]
      for s in lifespans] if find(r' died? (?:last|later|second|more recently|most recently) ', qn) != '' else [s[0]
      - s[1] for s in lifespans] if find(r' (?:lived? (?:the )?(?:longer|longest)|longer (?:life|lifespan)) ', qn)
      != '' else []) if dead else []
    birth_order: '[(int(y) if wants_old else 0 - int(y)) for y in years] if '''' not in years and wants_old != wants_new
      and find(r'' (?:died|death|die|lived) '', qn) == '''' and find(r'' (?:who|which)(?: \w+){1,4} (?:older|younger|oldest|youngest|first|earlier|later|recently)
      $'', qn) != '''' else []'
    ranking: death_order if len(death_order) == 2 else birth_order
    verdict: (subj[0].name if ranking[0] < ranking[1] else subj[1].name) if versus and len(ranking) == 2 and ranking[0]
      != ranking[1] else ''
- id: by_year
  type: STATE
  set:
    work_year: find(r'\b(\d{4})\b', wh)
    near_docs: '[d for d in docs if any(p[0] == least and d.k in p[1:] for p in duos)] if least <= 4 and least <=
      0.4 * len(qwords) else []'
    cited: '[t.strip('' ,.'') for d in near_docs for t in find_all(work_year + r'' [^".,;()]{0,50}?\b(?:'' + sought[0]
      + r''),? "([^"]+)"'', d.raw) + find_all(r''"([^"]+)" \('' + work_year + r''\)'', d.raw)]'
    own_titles: '[d.name for d in near_docs if find(r''\b(?:is|was) an? '' + work_year + r'' [^.]{0,60}?\b(?:''
      + sought[0] + r'')\b'', d.raw) != '''']'
    works: '[t for t in unique(own_titles + cited) if t != '''' and ('' '' + sub(r''\W+'', '' '', t.lower()).strip()
      + '' '') not in qn]'
    verdict: works[0] if len(works) == 1 else ''
edges:
- source: Start
  target: read
- source: read
  target: read
  when: len(calls) < 4 and query_next != ''
- source: read
  target: widen
  when: len(calls) < 6 and not compare and not enough and len(subj) == 1 and len(pairs) > 0 and min(gap, len([w
    for w in qwords if (' ' + w[:4]) not in anchor.t])) > max(2, 0.5 * len(qwords))
- source: read
  target: answer
  when: ALWAYS
- source: read
  target: answer
  on_error: true
- source: answer
  target: tell
  when: verdict != ''
- source: answer
  target: life
  when: two and not yes_no and find(r' (?:died?|lived?|life|lifespan|older|younger|oldest|youngest|first|earlier|later|recently)
    ', qn) != ''
- source: answer
  target: refine
  when: ALWAYS
- source: tell
  target: End
- source: say_yes_no
  target: End
- source: say_choice
  target: End
- source: say_shared
  target: End
- source: say_time
  target: End
- source: say_number
  target: End
- source: say_place
  target: End
- source: say_span
  target: End
- source: refine
  target: tell
  when: verdict != ''
- source: refine
  target: say_yes_no
  when: yes_no
- source: refine
  target: say_choice
  when: choice
- source: refine
  target: say_time
  when: find(r'^ when (?:was|were|did|is|does) | (?:what|which) (?:year|date) | when $', qn) != ''
- source: refine
  target: say_number
  when: find(r' how (?:many|much) | what (?:is|was) the (?:\d+ )?population | population of (?:\w+ )?what ', qn)
    != ''
- source: refine
  target: by_year
  when: sought[1] == 'work' and find(r'^(?:what (?:is|was) the name of (?:the|this|an?)|what|which) \d{4} ', wh)
    != ''
- source: refine
  target: match
  when: ALWAYS
- source: say_role
  target: End
- source: say_event
  target: End
- source: say_group
  target: End
- source: say_work
  target: End
- source: widen
  target: read
- source: match
  target: tell
  when: verdict != ''
- source: match
  target: say_city
  when: find(r' (?:what|which) city (?!and |or )', qn) != '' and not any(' d c ' in d.t for d in docs)
- source: match
  target: say_county
  when: find(r' (?:what|which) county (?!and |or |seat |town )', qn) != ''
- source: match
  target: say_place
  when: find(r'^ where | where $| (?:what|which) (?:city|town|country|county|state|village) ', qn) != ''
- source: match
  target: say_role
  when: find(r'^(?:what|which) (?:role|character) ', wh) != '' and find(r' (?:play|plays|played|portray|portrays|portrayed|voice|voiced|actor|actress)
    ', qn) != ''
- source: match
  target: say_event
  when: find(r'^(?:what|which) (?:war|battle|conflict) (?:(?:' + joints + ') |$)', wh) != ''
- source: match
  target: say_group
  when: sought[1] == 'group' or find(r' (?:singer|vocalist|frontman|guitarist|drummer|bassist) (?:of|for|in) (?:who|whom|what)
    $', qn) != ''
- source: match
  target: say_work
  when: sought[1] == 'work'
- source: match
  target: say_shared
  when: shared
- source: match
  target: say_span
  when: ALWAYS
- source: say_city
  target: End
- source: say_county
  target: End
- source: life
  target: tell
  when: verdict != ''
- source: life
  target: refine
  when: ALWAYS
- source: by_year
  target: tell
  when: verdict != ''
- source: by_year
  target: match
  when: ALWAYS

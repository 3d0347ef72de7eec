# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
format: 1
name: hotpotqa
description: Answer the question from a small set of encyclopedia paragraphs, which you can search. The answer is
  a few words from them, or yes or no.
origin:
  environment: hotpotqa
  model: HuggingFaceTB/SmolLM3-3B
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: recorded:experiments/learned/hotpotqa
  refiner_replies: 3
  seen: 3tcQ7K8B 6iecoxhO E3w3G10J EqeXDbUB KtVo7qVk NDUeS2Lt QAhVclcw ZvbXQvkG eTY9sc4e iS3FKVMH ipPusIZG kXsQGdOx
    qPvparVv vOc2JyyA
nodes:
- id: Start
  type: STATE
  set:
    ql: task.lower().strip()
    query_next: task.strip()
    tried: '[]'
    paras: '[]'
    heads: '[]'
    titles: '[]'
    used_rest: 'False'
    stop_words: '[''the'', ''and'', ''what'', ''which'', ''who'', ''whom'', ''whose'', ''where'', ''when'', ''how'',
      ''was'', ''were'', ''are'', ''did'', ''does'', ''has'', ''have'', ''had'', ''that'', ''this'', ''for'', ''with'',
      ''from'', ''both'', ''also'', ''name'', ''many'', ''its'', ''his'', ''her'', ''their'', ''common'']'
    yes_no: find(r'^(?:is|are|was|were|do|does|did|has|have|had|can|could)\b', ql) != '' and ' or ' not in ql
    choice: ''' or '' in ql and find(r''^(?:is|are|was|were|do|does|did|has|between)\b|\b(?:first|earlier|later|older|younger|more|most|larger|longer|higher|closer|further|farther)\b|,
      [^,]+ or [^,]+$'', ql) != '''''
    shared: find(r'\bin common\b|\bboth\b|\bshared?\b', ql) != ''
- id: End
  type: STATE
- id: read
  action: search(query=query_next)
  set:
    tried: tried + [query_next]
    paras: unique(paras + [result.split('Other matches:')[0]])
    heads: '[p.split('': '')[0].lower() for p in paras]'
    body: ''' ''.join(paras).lower()'
    titles: 'unique(titles + [t.strip() for t in find(r''Other matches: (.*)'', result).strip().removesuffix(''.'').split('';
      '') if t.strip() != ''''])'
    cands: '[t for t in titles if t not in tried and not any(p.startswith(t + '':'') for p in paras)]'
    pairs: '[[t, t.split('' ('')[0].split('', '')[0].lower()] for t in cands]'
    named: '[p[0] for p in pairs if p[1] in ql and not any(p[1] in h and h.split('' ('')[0] in ql for h in heads)]'
    linked: '[p[0] for p in pairs if p[1] in body and not any(p[1] in h for h in heads)]'
    rest: unique([w for w in find_all(r'\w{3,}', ql) if w not in stop_words and w not in body])
    use_rest: len(named + linked) == 0 and not used_rest and len(rest) >= 2
    used_rest: used_rest or use_rest
    query_next: ''' ''.join(rest) if use_rest else (named + linked + cands + [''''])[0]'
    enough: (yes_no or choice or shared) and len(named) == 0 and len(unique([h.split(' (')[0] for h in heads if
      h.split(' (')[0] in ql])) >= 2
  auto: true
- id: answer
  type: STATE
- id: say_yes_no
  description: 'Stop searching and call finish now. Check the question against the paragraphs. The answer is exactly
    one word: yes or no.'
  action: finish
- id: say_choice
  description: Stop searching and call finish now. The question offers two options. Compare their facts in the paragraphs.
    The answer is only the name of the right option, with no other words.
  action: finish
- id: say_shared
  description: 'Stop searching and call finish now. The answer is only the thing asked for, which fits both subjects:
    1 to 3 words copied from the paragraphs. No sentence. Do not start with ''Both'' or ''They''.'
  action: finish
- id: say_span
  description: 'Stop searching and call finish now. The answer is only the name, place, date, number or term that
    the question asks for: about 1 to 4 words copied from the paragraphs. No sentence. Do not repeat the question''s
    words.'
  action: finish
edges:
- source: Start
  target: read
- source: read
  target: read
  when: len(calls) < 3 and not enough and query_next != ''
- source: read
  target: answer
  when: ALWAYS
- source: read
  target: answer
  on_error: true
- source: answer
  target: say_yes_no
  when: yes_no
- source: answer
  target: say_choice
  when: choice
- source: answer
  target: say_shared
  when: shared
- source: answer
  target: say_span
  when: ALWAYS
- source: say_yes_no
  target: End
- source: say_choice
  target: End
- source: say_shared
  target: End
- source: say_span
  target: End

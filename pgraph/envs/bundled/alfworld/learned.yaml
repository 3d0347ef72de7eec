# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
format: 2
name: alfworld
description: Search the likeliest places for the object that the task names, and take it. Then either switch on
  a lamp while holding it, or clean, heat or cool it if asked and put it at its destination. If two are wanted,
  fetch the second in the same way.
origin:
  environment: alfworld
  model: none
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: external
  refiner_replies: 1
  test:
    n: 134
    react: null
    graph: 1.0
    graph_interval:
    - 0.9721313249761007
    - 1.0
    diff: null
    interval: null
    tasks: null
    left_out: 0
    verdict: null
    digest: 4f9d71cd9524af02
  evidence:
    digest: 4f9d71cd9524af02
    episodes: 100
    edges:
      '0':
      - 100
      - 1.0
      '1':
      - 100
      - 1.0
      '2':
      - 47
      - 1.0
      '4':
      - 4
      - 1.0
      '5':
      - 7
      - 1.0
      '6':
      - 21
      - 1.0
      '7':
      - 12
      - 1.0
      '8':
      - 13
      - 1.0
      '9':
      - 23
      - 1.0
      '10':
      - 43
      - 1.0
      '11':
      - 21
      - 1.0
      '12':
      - 12
      - 1.0
      '13':
      - 13
      - 1.0
      '14':
      - 20
      - 1.0
      '15':
      - 12
      - 1.0
      '16':
      - 13
      - 1.0
      '17':
      - 88
      - 1.0
      '18':
      - 88
      - 1.0
      '19':
      - 14
      - 1.0
      '20':
      - 9
      - 1.0
      '22':
      - 14
      - 1.0
      '23':
      - 7
      - 1.0
      '24':
      - 7
      - 1.0
      '25':
      - 2
      - 1.0
      '28':
      - 100
      - 1.0
      '29':
      - 1
      - 1.0
      '30':
      - 32
      - 1.0
      '31':
      - 99
      - 1.0
      '33':
      - 1
      - 1.0
      '34':
      - 32
      - 1.0
      '36':
      - 46
      - 1.0
      '38':
      - 46
      - 1.0
  seen: -HCEY5hr -ZY7-vPH 0-YIGlMP 0fQ6WheZ 0qZeq-1g 1te6I3eh 2PCzsdl- 2j6cmiRS 2jL_sUf4 4jJlsTm2 580YlN4m 5fUTabrR
    60nKXfa- 6MxSMRIZ 7dA2Sc0Q 7rocOsHH 963DjZqB 9ik7t0Ox 9vJozdXL 9xcmsGJw AfH3zAqj AlBQ6dls Aw_jOmyz AwtIZ7Z2
    BQZq6ekv C_DcgFQd DAdMZNEG DYUjw8sn DwOeDjX_ E8my-Qkf ED-uc5cG EbdpaOp4 FYiDkmhJ Fon6WjRq GZ90Ch80 HOcLm3Wz
    HXF817UC HpyhLVCi Ivq55-VN JfChZYGQ JiVrfJQU JzHvbiny K9zDNjPQ KtNVN8-A L1jGCytR LfwdbOl5 LkedP4Sa MkoIOLK3
    NhUZ-52a NmnvneqT OLeJq_3_ OZH_aOJA OesK-S3C OyLlHzqL PjvEwyYu Q6y8Nxl_ QdtuV5Ke R8ZcIUY2 S-T_k1fs SSuNkJPR
    Ssp4aLEB T0BYZ8gS TO5c-AZt UItsRv4W VxodWEBf W45X3qa_ WHFt4fnk WwzZVSw2 X-Hys8-D X-XtsXqY XR2it9dg Y5HAsZHL
    YEtpzrCc Yentg2pB ZQSqFbJm ZclOChvC ZoSSg15r __AkaCtX _cuGRKoT _n-9N2Fi _wOPv3fu ayMbM-YD bDXkmu_2 cTuGDez-
    cdawjSG1 chq0UhQU d3yfzzTn e52kcIU_ eIIpTJLH fYkxojLJ gXTgXPnu gvNg6i4z i9g5KeMa jU7g-ysT jfwOjWN3 lY14Ahvu
    llOKrd_y luyvY6bU n2PvAO4F nDVszDgl n_xINZdz oANJLiHt oAVz-V7Y oJdEoon6 oONFYlki pDoGUM-U pNT4b3w2 pV_OOd19
    qG63xp4m qRSxZRKj qi3-RrEy rU6kM2fo s4E2rsDm sA3oRkww tFPzqGhG tL-AWGx9 uhkXyAuE uwBZn3jA v5fuUfvB vWAIklbK
    vWUP1xq8 w83pbxeu xvEgfxc2 yu6G3zXR yulGVATV zBiDCwR1 zMyGEJaZ zpG2dpke zqI3L9MB zxe9fSHs
parameters:
  likely_places:
    value:
      alarmclock: dresser desk sidetable diningtable shelf
      apple: diningtable countertop fridge garbagecan sinkbasin microwave sidetable
      book: bed diningtable desk sofa countertop dresser sidetable coffeetable armchair cabinet
      bowl: desk diningtable countertop dresser sidetable fridge sinkbasin coffeetable tvstand shelf microwave cabinet
      box: diningtable dresser sofa coffeetable
      bread: diningtable countertop fridge
      butterknife: diningtable countertop sidetable sinkbasin drawer
      candle: toilet countertop coffeetable sidetable shelf cart diningtable cabinet drawer
      cd: dresser desk diningtable sidetable shelf garbagecan safe drawer
      cellphone: bed desk dresser armchair sofa countertop sidetable diningtable coffeetable shelf drawer
      cloth: bathtubbasin countertop cart toilet shelf sinkbasin cabinet drawer
      creditcard: countertop desk coffeetable tvstand dresser sofa diningtable sidetable armchair shelf drawer
      cup: diningtable sinkbasin fridge countertop microwave shelf sidetable cabinet
      desklamp: desk sidetable dresser shelf
      dishsponge: diningtable cart countertop bathtubbasin toilet sinkbasin garbagecan shelf drawer cabinet
      egg: fridge sinkbasin garbagecan diningtable countertop microwave
      fork: diningtable countertop sinkbasin sidetable drawer
      glassbottle: diningtable countertop shelf sinkbasin fridge garbagecan sidetable cabinet
      handtowel: handtowelholder countertop
      kettle: countertop stoveburner diningtable sinkbasin shelf sidetable cabinet
      keychain: dresser diningtable armchair desk safe sofa sidetable coffeetable tvstand shelf drawer
      knife: diningtable countertop sinkbasin sidetable drawer
      ladle: countertop diningtable sinkbasin sidetable drawer cabinet
      laptop: bed diningtable desk sofa tvstand coffeetable dresser armchair
      lettuce: diningtable countertop fridge sinkbasin garbagecan
      mug: desk diningtable sidetable coffeemachine dresser countertop fridge sinkbasin shelf microwave cabinet
      newspaper: diningtable sofa coffeetable armchair
      pan: countertop stoveburner diningtable sinkbasin fridge cabinet
      pen: diningtable desk dresser countertop sidetable shelf garbagecan drawer
      pencil: diningtable desk countertop dresser sidetable garbagecan shelf drawer
      peppershaker: diningtable sidetable countertop shelf drawer cabinet
      pillow: bed sofa armchair
      plate: diningtable countertop fridge coffeetable sidetable shelf sinkbasin microwave cabinet
      pot: stoveburner countertop diningtable fridge sinkbasin shelf cabinet
      potato: sidetable diningtable sinkbasin countertop fridge microwave garbagecan
      remotecontrol: coffeetable desk tvstand dresser sofa diningtable armchair sidetable drawer
      saltshaker: diningtable sidetable countertop shelf drawer cabinet
      soapbar: countertop cart toilet sinkbasin bathtubbasin shelf garbagecan cabinet
      soapbottle: toilet sidetable diningtable countertop cart garbagecan shelf cabinet
      spatula: diningtable countertop sidetable sinkbasin drawer
      spoon: diningtable countertop sidetable sinkbasin drawer
      spraybottle: toilet countertop diningtable cart garbagecan shelf sidetable dresser cabinet
      statue: coffeetable countertop diningtable dresser tvstand sidetable shelf
      teddybear: bed
      tissuebox: diningtable sidetable desk toilet tvstand
      toiletpaper: toilet toiletpaperhanger shelf countertop garbagecan cart cabinet
      tomato: diningtable fridge countertop garbagecan sidetable sinkbasin microwave
      towel: towelholder
      vase: countertop diningtable tvstand shelf sidetable dresser coffeetable desk safe cabinet
      watch: diningtable tvstand dresser coffeetable sidetable
      winebottle: diningtable countertop garbagecan shelf fridge sidetable cabinet
    means: for each kind of object, the kinds of place where it is usually found, best first
  usual_order:
    value: diningtable countertop desk dresser coffeetable sidetable tvstand sofa armchair bed ottoman cart toilet
      shelf sinkbasin bathtubbasin garbagecan fridge microwave safe drawer cabinet
    means: the order in which to search all other kinds of place
  cleaner:
    value: sinkbasin 1
    means: the place where things are cleaned
  heater:
    value: microwave 1
    means: the place where things are heated
  cooler:
    value: fridge 1
    means: the place where things are cooled
terms:
  request:
    means: the words after "task is to:", in lower case
    is: task.lower().split("task is to:")[-1]
  room_places:
    means: the places that the task lists, each a word and a number
    is: find_all("[a-z]+ [0-9]+", task)
  wanted_kind:
    means: the first word of the request after its verb, passing over "at", "a", "an", "the", "some", "two", "clean",
      "hot" and "cool"
    is: find("[a-z]+ (?:(?:at|a|an|the|some|two|clean|hot|cool) )*([a-z]+)", request)
  target_kind:
    means: the last word of the request, which is the kind of destination or of lamp
    is: find_all("[a-z]+", request)[-1]
  lamp_is_asked_for:
    means: the last word of the request ends in "lamp"
    is: target_kind.endswith("lamp")
  cleaning_is_asked_for:
    means: the request says "clean"
    is: '" clean " in request'
  heating_is_asked_for:
    means: the request says "heat" or "hot"
    is: '" heat " in request or " hot " in request'
  cooling_is_asked_for:
    means: the request says "cool"
    is: '" cool " in request'
  treatment_is_asked_for:
    means: the request asks for cleaning, heating or cooling
    is: cleaning_is_asked_for or heating_is_asked_for or cooling_is_asked_for
  second_is_needed:
    means: the request says "two" and only one object has been delivered
    is: '" two " in request and len(delivered) == 1'
  place_is_closed:
    means: the result says "is closed"
    is: '"is closed" in result'
  kind_of:
    of:
    - name
    means: the name without its number
    is: name.split()[0]
  kind_order:
    of:
    - kind
    means: the likely places for that kind of object, followed by the usual order
    is: likely_places.get(kind, "").split() + usual_order.split()
  rank:
    of:
    - place
    - kind
    means: the first position of the place's kind in the kind order for the object, or last if it is not listed
    is: (kind_order(kind) + [kind_of(place)]).index(kind_of(place))
  is_unlikely_start:
    of:
    - place
    means: the place is of the target kind and no treatment is asked for, so the object hardly ever starts there
    is: kind_of(place) == target_kind and not treatment_is_asked_for
  search_order:
    of:
    - places
    - kind
    means: the places sorted by their rank for that kind of object and then by lowest number, with unlikely starts
      last
    is: 'sorted(places, key=lambda place: [is_unlikely_start(place), rank(place, kind), number(place)])'
  things_seen:
    of:
    - kind
    - text
    means: the things of exactly that kind that the text lists, each with its number
    is: find_all(" (" + kind + " [0-9]+)", text)
  objects_here:
    means: the objects of the wanted kind in the latest view that have not been delivered already
    is: '[thing for thing in things_seen(wanted_kind, view) if thing not in delivered]'
  lamps_here:
    means: the lamps of the target kind in the latest view
    is: things_seen(target_kind, view)
  lamp_places_seen:
    means: the searched places where a lamp of the target kind was seen
    is: '[place for place in views if things_seen(target_kind, views[place])]'
  best_destination:
    means: a place of the target kind, preferring one already searched, since it is open, and otherwise the lowest
      number
    is: 'min([place for place in room_places if kind_of(place) == target_kind], key=lambda place: [place not in
      views, number(place)])'
procedures:
  look_into:
    description: Get to a place, open it if it is closed, and note what is there as the view.
    inputs:
    - place
    outputs:
    - view
    nodes:
    - id: Start
      type: STATE
    - id: walk
      description: Walk to the place to see what it holds.
      action: go_to(receptacle=place)
      set:
        view: result
    - id: look_closely
      description: Examine the place, since you already stand at it.
      action: examine(thing=place)
      set:
        view: result
    - id: open_up
      description: Open the place to see and reach inside.
      action: open(receptacle=place)
      set:
        view: result
    - id: End
      type: STATE
    edges:
    - source: Start
      target: walk
    - source: walk
      target: look_closely
      pitfalls: Neighbouring places can share one spot, and walking between them gives "Nothing happens". Do not
        skip the place; examine it.
      on_error: true
    - source: walk
      target: open_up
      when: place_is_closed
    - source: walk
      target: End
      when: ALWAYS
    - source: look_closely
      target: open_up
      when: place_is_closed
    - source: look_closely
      target: End
      when: ALWAYS
    - source: open_up
      target: End
  move:
    description: Get to a place without opening it.
    inputs:
    - place
    - origin
    nodes:
    - id: Start
      type: STATE
      description: Check whether you are there already.
    - id: walk
      description: Walk to the place to act there.
      action: go_to(receptacle=place)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: End
      when: place == origin
    - source: Start
      target: walk
      when: ALWAYS
    - source: walk
      target: End
      guidance: '"Nothing happens" means that you already stand at it, so carry on.'
      on_error: true
    - source: walk
      target: End
nodes:
- id: Start
  type: STATE
  description: Plan the order of the search.
  set:
    unsearched: search_order(room_places, wanted_kind)
    delivered: '[]'
    views: '{}'
- id: search
  description: Look for the object at the next unsearched place, and remember what is there.
  set:
    here: unsearched[0]
    unsearched: unsearched[1:]
    views: 'views | {here: view}'
  run: look_into(place=unsearched[0])
- id: take_object
  description: Take the first of the wanted objects here, and note whether more are left.
  action: take(object=objects_here[0], receptacle=here)
  set:
    carried: objects_here[0]
    source_place: here
    more_are_left: len(objects_here) > 1
- id: go_to_cleaner
  description: Carry the object to {cleaner}.
  run: move(place=cleaner, origin=here)
- id: clean_object
  description: Clean the object that you carry.
  action: clean(object=carried, receptacle=cleaner)
- id: go_to_heater
  description: Carry the object to {heater}.
  run: move(place=heater, origin=here)
- id: heat_object
  description: Heat the object that you carry; the door need not be opened.
  action: heat(object=carried, receptacle=heater)
- id: go_to_cooler
  description: Carry the object to {cooler}.
  run: move(place=cooler, origin=here)
- id: cool_object
  description: Cool the object that you carry; the door need not be opened.
  action: cool(object=carried, receptacle=cooler)
- id: choose_destination
  type: STATE
  description: Choose the one place where every object will go.
  set:
    destination: best_destination
- id: go_to_destination
  description: Carry the object to the destination, and open it if need be.
  run: look_into(place=destination)
- id: put_object
  description: Put the object down and count it as delivered.
  action: put(object=carried, receptacle=destination)
  set:
    delivered: delivered + [carried]
- id: plan_return
  type: STATE
  description: Put the place where the first object lay at the front of the search, since another lies there.
  set:
    unsearched: '[source_place] + unsearched'
- id: plan_lamp_search
  type: STATE
  description: List the places where a lamp was seen, then the unsearched places in the search order for a lamp.
  set:
    unsearched: lamp_places_seen + search_order(unsearched, target_kind)
- id: search_for_lamp
  description: Look for the lamp at the next place on the list, still holding the object.
  set:
    unsearched: unsearched[1:]
  run: look_into(place=unsearched[0])
- id: switch_on_lamp
  description: Switch on the lamp while holding the object.
  action: use(object=lamps_here[0])
- id: End
  type: STATE
edges:
- source: Start
  target: search
- source: search
  target: take_object
  when: len(objects_here) > 0
  pitfalls: 'Match the whole name: a butterknife is not a knife, nor a pencil a pen.'
- source: search
  target: search
  when: len(unsearched) > 0
- source: search
  target: End
  when: ALWAYS
  guidance: Nowhere is left to search.
- source: take_object
  target: switch_on_lamp
  when: lamp_is_asked_for and len(lamps_here) > 0
- source: take_object
  target: plan_lamp_search
  when: lamp_is_asked_for
- source: take_object
  target: go_to_cleaner
  when: cleaning_is_asked_for
- source: take_object
  target: go_to_heater
  when: heating_is_asked_for
- source: take_object
  target: go_to_cooler
  when: cooling_is_asked_for
- source: take_object
  target: go_to_destination
  when: len(delivered) > 0
  guidance: Both objects must go to the very same place.
- source: take_object
  target: choose_destination
  when: ALWAYS
- source: go_to_cleaner
  target: clean_object
- source: go_to_heater
  target: heat_object
- source: go_to_cooler
  target: cool_object
- source: clean_object
  target: choose_destination
- source: heat_object
  target: choose_destination
- source: cool_object
  target: choose_destination
- source: choose_destination
  target: go_to_destination
- source: go_to_destination
  target: put_object
- source: put_object
  target: plan_return
  when: second_is_needed and more_are_left
- source: put_object
  target: search
  when: second_is_needed
- source: put_object
  target: End
  when: ALWAYS
- source: plan_return
  target: search
- source: plan_lamp_search
  target: search_for_lamp
- source: search_for_lamp
  target: switch_on_lamp
  when: len(lamps_here) > 0
- source: search_for_lamp
  target: search_for_lamp
  when: len(unsearched) > 0
- source: search_for_lamp
  target: End
  when: ALWAYS
  guidance: Nowhere is left to search.
- source: switch_on_lamp
  target: End

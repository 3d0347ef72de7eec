# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
format: 2
name: scienceworld
description: Recognise the kind of science task from its first sentence, and follow the procedure for that kind.
  Focus only on what the task asks for, in its order, since any other focus fails the task. The game ends by itself
  once the goal is met.
origin:
  environment: scienceworld
  model: none
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: external
  refiner_replies: 1
  test:
    n: 120
    react: null
    graph: 0.9830833333333333
    graph_interval:
    - 0.9516521461924996
    - 0.9942053654609131
    diff: null
    interval: null
    tasks: null
    left_out: 0
    verdict: null
    digest: 12e70594a207e75e
  evidence:
    digest: 12e70594a207e75e
    episodes: 240
    edges:
      '0':
      - 17
      - 1.0
      '1':
      - 32
      - 1.0
      '2':
      - 9
      - 1.0
      '3':
      - 17
      - 1.0
      '4':
      - 16
      - 1.0
      '5':
      - 25
      - 1.0
      '6':
      - 8
      - 1.0
      '7':
      - 8
      - 1.0
      '8':
      - 17
      - 1.0
      '9':
      - 4
      - 1.0
      '10':
      - 6
      - 1.0
      '11':
      - 25
      - 1.0
      '12':
      - 8
      - 1.0
      '13':
      - 16
      - 1.0
      '14':
      - 16
      - 1.0
      '15':
      - 8
      - 1.0
      '16':
      - 8
      - 1.0
      '17':
      - 8
      - 1.0
      '18':
      - 8
      - 1.0
      '19':
      - 29
      - 1.0
      '20':
      - 5
      - 1.0
      '21':
      - 8
      - 1.0
      '24':
      - 5
      - 1.0
      '25':
      - 4
      - 1.0
      '29':
      - 17
      - 1.0
      '30':
      - 8
      - 1.0
      '31':
      - 9
      - 1.0
      '34':
      - 8
      - 1.0
      '35':
      - 8
      - 1.0
      '36':
      - 17
      - 1.0
      '37':
      - 33
      - 1.0
      '40':
      - 6
      - 1.0
      '42':
      - 6
      - 1.0
      '43':
      - 6
      - 1.0
      '44':
      - 6
      - 1.0
      '45':
      - 6
      - 1.0
      '47':
      - 16
      - 1.0
      '48':
      - 8
      - 1.0
      '50':
      - 8
      - 1.0
      '52':
      - 8
      - 1.0
      '53':
      - 8
      - 1.0
      '54':
      - 8
      - 1.0
      '55':
      - 8
      - 1.0
      '58':
      - 8
      - 1.0
      '59':
      - 8
      - 1.0
      '60':
      - 8
      - 1.0
      '62':
      - 28
      - 1.0
      '63':
      - 28
      - 1.0
      '64':
      - 162
      - 1.0
      '65':
      - 162
      - 1.0
      '66':
      - 162
      - 1.0
      '67':
      - 83
      - 1.0
      '68':
      - 83
      - 1.0
      '69':
      - 3
      - 1.0
      '70':
      - 83
      - 1.0
      '71':
      - 57
      - 1.0
      '72':
      - 57
      - 1.0
      '73':
      - 57
      - 1.0
      '74':
      - 57
      - 1.0
      '75':
      - 57
      - 1.0
      '76':
      - 57
      - 1.0
      '77':
      - 10
      - 1.0
      '78':
      - 25
      - 1.0
      '79':
      - 34
      - 1.0
      '80':
      - 10
      - 1.0
      '81':
      - 15
      - 1.0
      '82':
      - 10
      - 1.0
      '83':
      - 8
      - 1.0
      '84':
      - 57
      - 1.0
      '85':
      - 44
      - 1.0
      '86':
      - 10
      - 1.0
      '87':
      - 34
      - 1.0
      '88':
      - 8
      - 1.0
      '89':
      - 29
      - 1.0
      '90':
      - 7
      - 1.0
      '91':
      - 39
      - 1.0
      '92':
      - 37
      - 1.0
      '93':
      - 7
      - 1.0
      '94':
      - 7
      - 1.0
      '95':
      - 7
      - 1.0
      '96':
      - 7
      - 1.0
      '97':
      - 7
      - 1.0
      '98':
      - 7
      - 1.0
      '99':
      - 32
      - 1.0
      '100':
      - 32
      - 1.0
      '101':
      - 5
      - 1.0
      '103':
      - 3
      - 1.0
      '105':
      - 4
      - 1.0
      '106':
      - 20
      - 1.0
      '107':
      - 3
      - 1.0
      '108':
      - 4
      - 1.0
      '109':
      - 7
      - 1.0
      '110':
      - 22
      - 1.0
      '111':
      - 17
      - 1.0
      '112':
      - 17
      - 1.0
      '113':
      - 17
      - 1.0
      '114':
      - 5
      - 1.0
      '115':
      - 7
      - 1.0
      '116':
      - 5
      - 1.0
      '117':
      - 7
      - 1.0
      '118':
      - 2
      - 1.0
      '119':
      - 10
      - 1.0
      '120':
      - 10
      - 1.0
      '121':
      - 2
      - 1.0
      '122':
      - 5
      - 1.0
      '123':
      - 12
      - 1.0
      '125':
      - 5
      - 1.0
      '126':
      - 12
      - 1.0
      '129':
      - 26
      - 1.0
      '130':
      - 26
      - 1.0
      '131':
      - 26
      - 1.0
      '132':
      - 26
      - 1.0
      '133':
      - 26
      - 1.0
      '134':
      - 26
      - 1.0
      '135':
      - 26
      - 1.0
      '136':
      - 26
      - 1.0
      '137':
      - 42
      - 1.0
      '138':
      - 42
      - 1.0
      '139':
      - 42
      - 1.0
      '141':
      - 33
      - 1.0
      '142':
      - 33
      - 1.0
      '143':
      - 33
      - 1.0
      '144':
      - 17
      - 1.0
      '145':
      - 17
      - 1.0
      '146':
      - 17
      - 1.0
      '147':
      - 17
      - 1.0
      '148':
      - 17
      - 1.0
      '149':
      - 17
      - 1.0
      '150':
      - 17
      - 1.0
      '151':
      - 17
      - 1.0
      '152':
      - 17
      - 1.0
      '153':
      - 8
      - 1.0
      '154':
      - 9
      - 1.0
      '157':
      - 16
      - 1.0
      '158':
      - 16
      - 1.0
      '159':
      - 4
      - 1.0
      '160':
      - 4
      - 1.0
      '161':
      - 8
      - 1.0
      '162':
      - 4
      - 1.0
      '163':
      - 4
      - 1.0
      '164':
      - 4
      - 1.0
      '165':
      - 4
      - 1.0
      '166':
      - 4
      - 1.0
      '167':
      - 4
      - 1.0
      '168':
      - 4
      - 1.0
      '169':
      - 16
      - 1.0
      '170':
      - 5
      - 1.0
      '171':
      - 4
      - 1.0
      '172':
      - 4
      - 1.0
      '173':
      - 4
      - 1.0
      '176':
      - 4
      - 1.0
      '178':
      - 25
      - 1.0
      '179':
      - 25
      - 1.0
      '180':
      - 25
      - 1.0
      '181':
      - 25
      - 1.0
      '182':
      - 25
      - 1.0
      '183':
      - 25
      - 1.0
      '184':
      - 25
      - 1.0
      '186':
      - 8
      - 1.0
      '187':
      - 7
      - 1.0
      '188':
      - 10
      - 1.0
      '192':
      - 16
      - 1.0
      '193':
      - 16
      - 1.0
      '194':
      - 16
      - 1.0
      '195':
      - 16
      - 1.0
      '196':
      - 8
      - 1.0
      '197':
      - 24
      - 1.0
      '198':
      - 24
      - 1.0
      '199':
      - 24
      - 1.0
      '200':
      - 32
      - 1.0
      '201':
      - 21
      - 1.0
      '202':
      - 11
      - 1.0
      '203':
      - 11
      - 1.0
      '204':
      - 11
      - 1.0
      '205':
      - 11
      - 1.0
      '206':
      - 11
      - 1.0
      '207':
      - 11
      - 1.0
      '208':
      - 11
      - 1.0
      '209':
      - 32
      - 1.0
      '210':
      - 32
      - 1.0
      '211':
      - 32
      - 1.0
      '212':
      - 32
      - 1.0
      '213':
      - 32
      - 1.0
      '214':
      - 32
      - 1.0
      '215':
      - 24
      - 1.0
      '216':
      - 24
      - 1.0
      '217':
      - 24
      - 1.0
      '218':
      - 24
      - 1.0
      '219':
      - 24
      - 1.0
      '220':
      - 24
      - 1.0
      '221':
      - 16
      - 1.0
      '222':
      - 16
      - 1.0
      '223':
      - 16
      - 1.0
      '224':
      - 4
      - 1.0
      '225':
      - 12
      - 1.0
      '226':
      - 12
      - 1.0
      '227':
      - 12
      - 1.0
      '228':
      - 12
      - 1.0
      '229':
      - 5
      - 1.0
      '230':
      - 11
      - 1.0
  seen: -03pf-6z -3XRV1w5 -QSqo6Fi -nVahZ4Y 010rGHx7 0AUUp-Vq 0FS627hd 0z4FMQc- 1iFf4tCH 21B2zKXX 2A1iOnDT 2IQPW72x
    2qh4PFLO 2r5XZklR 2rEQVlA5 3JHm3MR6 3aJXukBq 3iZDMg2z 3k4c6dNf 3oKgn3ao 3yrSo4-C 3zAOQ8i0 4A7WY91Q 4AoFoNQb
    4I42MxSz 4UM-fS0h 4d6IX6E9 4gOk6BSO 4ohi24BI 4tYZlyMw 51dS4RZf 5Ioiysa1 5NmDeUz2 5fQTm3A5 5h3D_Xab 5uiORqja
    6AUFfylG 6Ev0Moc7 6Y_tt3k2 6it-LyeR 6wSC60TJ 7LJAF_nn 7TdUgg8a 8kS1sjDy 8lW5hTEp 9Cudp0Cd 9d6RB0kK 9dblvs_r
    ACE8pjic ACfpZU1V B17GKqnp B3Dpx3Md B6mFwMro BX8NaSd8 BbQWRohq Bd7DeNFZ BfzTLZHb Bvqe_Hrd CFmX49q5 CGJxB13o
    CM5VIJ05 DH_ZL4GD DM3VwrjM DPFX-hqx DQQIMpzB DYZnjPKC DfVEpljt Dp9RPUPC EpbPi-L1 Ez-AKPCk F2UDl9gA F8WpFr4n
    FZhCJPVg FbHz3fyt Fpc63Wn3 FrlLWvf_ G6M_oOqh GE42VoRi GbWfvzQn GiRoJBxt GoVON905 GvD2duc4 GwYNOo-e GxOcQUUe
    HP31AEM3 HQ_5_XcC HRmnFfyt HiCj_GOq HteoNvS0 HzP4zkbB IiXCpubx JuCfj0A0 KFe3QEiJ KS3geHWQ KvONouwv L4tqUTP5
    L6pN2gRc LD3GwgYm LTVJJ6Qh LnS0ooRr LtF56SsJ MGTwBlVg MZvYyoBk MrPHlkSF MriqEIhV MsWgbGon N0htgyBm N9epdYf7
    NEVmLWGu NQei_KDY NWQABMne NgdlAlhY Njuv9gXu Nx5ydi4H NzqUM4rD O2L4_lER O3LLN6J1 OFXNEd4u OMwT4zqs PCb6VeL4
    Pj9n6c1I QbSUuKzP QtgV7YpD QzSFs__v R--DAp3v R-M3MOlK RAoNxEk1 RDSXqp9S RHocKEU6 RMQZ8Ynh ROcK4BTi RYyrxuEh
    R_Y2Z179 R_e1HZL6 RbuR6eEI Re4qs7cU RrJb0YXN S8-byNwy SAgYhtnb Sfpl8_dC SxiaNSkI U1R0SKVK U2dDTLOV UPNKvD2M
    Ua6BEpef Uar6o3Ft UdiZt6B7 Uiu7pI7a UkE1rmC0 Un1DrapR Urz70VWc VH5uKYQG VHwc-KZF VYpCDkk0 W7Tm8aaQ W9E_wk8t
    WFq50R9W Wbyr-2sO WhgwQ8Zd Wm1u_1aJ Wvk2nBnB Wx3ZhtPy WzR-II5_ XVmyewY3 Xnm-GU7H Xq7YoCoT XzzZR1r_ Y7wZvIFO
    YjEHCWOQ Yz3qhV77 Zg8ogou4 Zh81O1dR ZkLX6BA- Zo4XV0ow ZxOISn_k _7FXKFHN _7G7UkwI _VapIdNN _fLRReDI _oS4bc-Y
    _qp4hHdW _rsqZF1w a3TrDVsu a4muWic8 a8xqIfWD aFE9N8D7 aICR3oiE aS19_fjE bDQgOVNG bEcYDenV bRG3r2IF bY1NLyds
    bcQk0VUp cbYqO2Ip dcmIQHFg dhVsY_vW doQC9MCl e4sYlMAH eM8Z6qod ef-26cEL ehBw8hsp ei549kET fEh55DvX fOLgHL24
    faoctqfy fcJGYdO- flJuSAq4 fuhWM1Kw gElTxFYe gIE2U7rR gXlLvRY1 ggEeFgqS gguzCSMz h886L6Vn hWnYpHZ7 hevpopKu
    hni4SYd5 i30G8PyN i3ZEr3QI iTYfPni1 iTqyKwU_ i_5TnU0j imvJ5XKc iwPRheAd jDMl8r9M jESREL1m jMEv4xsN jP7CDQXS
    js1lhIKA k2SorAAc kBP2XTV8 kFKZNb0v kL2iUBT6 lkR2a5JX lnbXGphz loBwGRcQ m2gn1u-m m2lak08L m6V92JcV m8mOoloc
    mIeJOBNR mJiuTNKk mPpSlCbm mQlEpCyx majTrD1o mf8n5MlT nuLwZRqJ o4k3cR92 oNlohrCn oSHNq9HP oaBGDRCZ p19_VsHy
    p1JVTPlp pR-cVPiG pe9Ev9uB piWJcXXg pwY3cIZ8 q4Prr5T1 q6AKMYti qCyNU1cz qWzYA8wd rVM2V_tw rjay3Bip rrVY4k4F
    s2akpi2E s8mhnw7d sASfH3Uv snkK-cbP spd9rwrh t53Jx-5N t7trJTcj tMPqaHj3 tSXt_4Da tqe0czO8 u0eNTXkS u9B9qL_M
    uEum6JNp uMkDQ3Xf uMl4H3-n uYXQ1YeF uwtbtl2T vtCnArnD vtxoSuiH w3aR-fVA w4HHb-vh wDdn65aT wnD3Rk2J xQXsAPL6
    xTOCkIDd xcKoVmMs y-se-A8y yAQWeP-i yoctNOmU z6Y7GPPm zAcHlEZr zILUY2LT zKmehdq8 zWWZHc9y zWgaf5fW z_vOOqww
parameters:
  search_order:
    value:
    - kitchen
    - workshop
    - bathroom
    - art studio
    - outside
    - greenhouse
    - living room
    - bedroom
    - hallway
    - foundry
    means: the order in which rooms are searched
  shovel_rooms:
    value:
    - outside
    - greenhouse
    means: the rooms where the shovel usually lies
  kitchen_stores:
    value:
    - cupboard
    - fridge
    - freezer
    - glass jar
    means: the closed stores of the kitchen
  carried_pot:
    value: metal pot in inventory
    means: the game's name for the metal pot that you carry
  cooler:
    value: ultra low temperature freezer
    means: the workshop's freezer
  furnace:
    value: blast furnace
    means: the foundry's heater, which is hot enough for any substance
  lifeless_thing:
    value: lighter
    means: a portable non-living thing that lies in the kitchen
  long_wait:
    value: 10
    means: the ticks in a long wait
  most_waits:
    value: 40
    means: the most long waits for the game to end
  short_wait:
    value: 1
    means: the ticks in a short wait
  plant_stages:
    value:
    - seed
    - seedling
    - adult
    - reproducing
    means: a plant's life stages, earliest first
  renewable_sources:
    value:
    - solar panel
    - wind generator
    means: the renewable power sources, which work only on the ground outside
  fuelled_sources:
    value:
    - gas generator
    - nuclear generator
    means: the nonrenewable generators
  life_spans:
    value:
      giant tortoise: 150
      crocodile: 70
      elephant: 65
      parrot: 60
      brown bear: 30
      turtle: 25
      beaver: 15
      wolf: 14
      frog: 10
      toad: 10
      rabbit: 9
      chipmunk: 8
      blue jay: 7
      dove: 6
      chameleon: 4
      hedgehog: 3
      mouse: 2
      ant: 1
      dragonfly: 0.5
      butterfly: 0.2
      moth: 0.2
    means: each animal's rough life span in years
  secondary_colours:
    value:
      green:
      - blue
      - yellow
      orange:
      - red
      - yellow
      violet:
      - red
      - blue
      purple:
      - red
      - blue
    means: the two primary colours that make each secondary colour
  trait_nouns:
    value:
      seed: seed
      flower: flower
      leaf: leaves
      plant: height
    means: for each plant part, the word that follows its traits in a description
  hard_to_melt:
    value:
    - lead
    - tin
    - zinc
    - aluminum
    - copper
    - iron
    - steel
    means: the metals that melt slowly in the oven, or not at all
  near_threshold:
    value: 40
    means: the gap in degrees from the threshold within which you measure without waiting
terms:
  request:
    means: the task's own words, before the description of the first room
    is: task.split("\n")[0]
  goal:
    means: the first sentence of the request
    is: request.split(". ")[0]
  goal_says:
    of:
    - words
    means: the first sentence of the request contains these words
    is: words in goal
  is_about_state:
    means: the goal is to boil, melt, freeze or change the state of a substance
    is: state_substance != ""
  is_ambiguous:
    means: the result begins "Ambiguous request"
    is: result.startswith("Ambiguous request")
  best_option:
    of:
    - options
    means: the number of the first option with a thing in a "tree", or else of the first with a thing placed "in
      inventory" within its brackets, or else 0
    is: int(find("(\\d+):\\s[^\\n]* tree, in", options) or find("(\\d+):\\s[^\\n]*(?:\\(|, )in inventory", options)
      or "0")
  named_room:
    means: the first room that the request names after "around the" or "near the"; the kitchen if none
    is: find("(?:around|near) the (" + "|".join(search_order) + ")", request) or "kitchen"
  last_named_room:
    means: the last room that the request names
    is: find_all("the (" + "|".join(search_order) + ")", request)[-1]
  rooms_from:
    of:
    - first
    means: the given rooms, then the rest of {search_order}
    is: unique([*first, *search_order])
  box_for:
    of:
    - word
    means: the box in the request's sentence that begins "If" and has this word
    is: find("If [^,]*\\b" + word + "\\b[^,]*, [^,]*?the (\\w+ box)", request)
  seed_room:
    means: the room that the request names after "found in the"; the greenhouse if none
    is: find("found in the ([a-z ]+)", request) or "greenhouse"
  is_lit:
    means: the result says "which is on"
    is: '"which is on" in result'
  is_dead:
    means: the result says "dead"
    is: '"dead" in result'
  has_soil:
    means: the result says "soil"
    is: '"soil" in result'
  only_box:
    means: the coloured box that the request names
    is: find("the (\\w+ box)", request)
  first_focus:
    means: the thing that the request names after "focus on the"
    is: 'find("focus on the (.+?)\\.(?: |$)", request)'
  second_focus:
    means: the thing that the request names after "Next, focus on the"
    is: 'find("Next, focus on the (.+?)\\.(?: |$)", request)'
  threshold:
    means: the degrees that the request gives after "above"
    is: float(find("above (-?[0-9.]+) degrees", request))
  reading:
    means: the degrees in the thermometer's answer
    is: float(find("(-?[0-9.]+) degrees", result))
  state_substance:
    means: what the goal names after "to" and "boil", "melt", "freeze" or "change the state of matter of"
    is: find("to (?:boil|melt|freeze|change the state of matter of) (.+)", goal)
  is_refused_as_liquid:
    means: the result says that a liquid cannot be picked up
    is: '"pick up a liquid" in result'
  pot_contents:
    means: what the result shows in brackets after "containing"
    is: find("\\(containing ([^)]*)", result)
  product:
    means: the substance that the goal names in quotes
    is: find("'(.+)'", goal)
  recipe_ingredients:
    means: the things that the recipe lists after "need to mix"
    is: find("need to mix ([^.]+)", result).split(", ")
  wanted_colour:
    means: the word between "create" and "paint" in the goal
    is: find("create (\\S+) paint", goal)
  base_colour:
    means: the part of the wanted colour that is a secondary colour
    is: next(c for c in wanted_colour.split("-") if c in secondary_colours)
  added_colours:
    means: the part of the wanted colour that is a primary colour, if any
    is: '[c for c in wanted_colour.split("-") if c not in secondary_colours]'
  empty_vessel:
    of:
    - scene
    means: the first thing in the room that is shown as "containing nothing"
    is: find("\\ban? ([a-z ]+) \\(containing nothing", scene)
  animals_seen:
    of:
    - scene
    means: the animals of the life span table that the room shows, shortest-lived first
    is: 'sorted([a for a in life_spans if find("\\b" + a + "\\b", scene)], key=lambda a: life_spans[a])'
  shown_name:
    of:
    - animal
    - scene
    means: the animal's name as its line of the room gives it, such as "baby wolf" or "dove egg"
    is: 'find("\\ban? ((?:\\w+ )?" + animal + "(?: egg)?)\\b", scene)'
  potted_plant:
    of:
    - scene
    means: the name of the first tree or plant in the room that has a life stage
    is: find("\\ba (\\w+ (?:tree|plant)) in the", scene)
  species:
    means: the animal or plant that the goal names after "stages of the"
    is: 'find("stages of the (.+?)(?: plant)?,", goal)'
  pot_at_stage:
    of:
    - stage
    means: the flower pot in the room whose seed or plant is at this stage; empty if there is none
    is: find("a ([a-z ]*flower pot \\d+) \\([^\\n]*\\b" + stage + "\\b", result)
  plant_at_stage:
    of:
    - stage
    means: the seed or plant at this stage, named with its pot, as "pear tree in flower pot 2"
    is: find(escape(pot_at_stage(stage)) + " \\([^\\n]*?\\ba (\\w+ (?:seed|tree|plant))\\b", result) + " in " +
      pot_at_stage(stage)
  planes_seen:
    of:
    - scene
    means: the full names of the inclined planes in the room
    is: find_all("an (inclined plane[^\\n,]*)", scene)
  block_seen:
    of:
    - scene
    means: the brick or block in the room
    is: find("\\ban? (brick|\\w+ block)\\b", scene)
  percent_down:
    means: the percentage in the result; without one, 100 if it says "bottom", and otherwise 0
    is: number(find("([0-9.]+)%", result), 100 if "bottom" in result else 0)
  wants_slower_plane:
    means: the goal asks for the most friction or the shallowest angle
    is: goal_says("most friction") or goal_says("shallowest")
  wires_seen:
    of:
    - scene
    means: the coloured wires in the room
    is: unique(find_all("\\ban? (\\w+ wire)", scene))
  bulb_seen:
    of:
    - scene
    means: the first light bulb in the room
    is: find("\\ban? (\\w+ light bulb)", scene)
  first_seen:
    of:
    - names
    - scene
    means: the first of these things that the room shows
    is: next(n for n in names if n in scene)
  pots_seen:
    of:
    - scene
    means: the numbered flower pots in the room
    is: find_all("flower pot \\d+", scene)
  crop:
    means: what the goal names after "grow a" or "grow an"
    is: find("grow an? (.+)", goal)
  seeds_seen:
    of:
    - scene
    means: the full names in the scene that end in "seed", leaving out the seed "jar"
    is: find_all("\\ban? ([\\w ]+ seed)\\b(?! jar)", scene)
  fruit_is_seen:
    of:
    - scene
    means: the scene lists the crop on a tree, after "you see"
    is: 'find("you see: [^.]*\\b(" + crop + ")[,.]", scene) != ""'
  trait_value:
    means: the first word after "whether" in the goal, such as "tall"
    is: find("whether (\\w+)", goal)
  trait_part:
    means: 'the second word after "whether" in the goal: seed, flower, leaf or plant'
    is: find("whether \\w+ (\\w+)", goal)
  trait_words:
    of:
    - text
    means: the words just before the trait part's word in {trait_nouns}, where the text first has it without "pot"
      or "jar" after it
    is: find("([\\w ]+) " + trait_nouns[trait_part] + "\\b(?! pot| jar)", text).split()
  circuit_parts:
    of:
    - source
    - wires
    means: the source, the component and the wires
    is: '[source, first_focus, *wires]'
  pot_line:
    of:
    - pot
    - scene
    means: the scene's line about this pot
    is: find(escape(pot) + " \\([^\\n]*", scene)
  fixed_vessel:
    means: the vessel that the result names between "The" and "the", when it says "not movable"; otherwise empty
    is: find("The (.+?) the .*not movable", result)
  is_far_from_threshold:
    means: the temperature is more than {near_threshold} degrees from the threshold
    is: abs(degrees - threshold) > near_threshold
handlers:
- when: is_ambiguous
  run: resolve_ambiguity(options=result)
procedures:
  resolve_ambiguity:
    description: Say which of several like-named things is meant.
    inputs:
    - options
    nodes:
    - id: Start
      type: STATE
    - id: choose_option
      description: Choose the best option.
      action: choose(number=best_option(options))
    - id: End
      type: STATE
    edges:
    - source: Start
      target: choose_option
    - source: choose_option
      target: End
  visit:
    description: Go to a room and look around.
    inputs:
    - room
    outputs:
    - scene
    nodes:
    - id: Start
      type: STATE
    - id: enter
      description: Go to the room.
      action: teleport(room=room)
    - id: look
      description: Note what the room shows.
      action: look_around()
      set:
        scene: result
    - id: End
      type: STATE
    edges:
    - source: Start
      target: enter
    - source: enter
      target: look
    - source: look
      target: End
  fetch:
    description: Pick a thing up, trying the likely rooms first and then all the others.
    inputs:
    - thing
    - likely_rooms
    nodes:
    - id: Start
      type: STATE
      set:
        rooms: rooms_from(likely_rooms)
    - id: enter
      description: Go to the next room.
      action: teleport(room=rooms[0])
      set:
        rooms: rooms[1:]
    - id: take
      description: Pick the thing up.
      action: pick_up(object=thing)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: enter
    - source: enter
      target: take
    - source: take
      target: enter
      when: len(rooms) > 0
      guidance: The thing is not in this room.
      on_error: true
    - source: take
      target: End
  fill_pot:
    description: Open the kitchen's stores, take the metal pot, and put each of the things into it.
    inputs:
    - things
    outputs:
    - is_liquid
    - first_contents
    nodes:
    - id: Start
      type: STATE
      set:
        stores: kitchen_stores
        rooms: rooms_from([named_room])
    - id: take_pot_room
      description: Go to the kitchen.
      action: teleport(room="kitchen")
    - id: open_store
      description: Open the next of {kitchen_stores}.
      action: open(object=stores[0])
      set:
        stores: stores[1:]
    - id: take_pot
      description: Take the metal pot from the cupboard.
      action: pick_up(object="metal pot in cupboard")
    - id: enter
      description: Go to the next room to search.
      action: teleport(room=rooms[0])
      set:
        rooms: rooms[1:]
    - id: move_in
      description: Move the next thing into the pot.
      action: move(object=things[0], container=carried_pot)
      set:
        is_liquid: is_refused_as_liquid
    - id: pour_in
      description: Pour the liquid into the pot.
      action: pour(source=things[0], container=carried_pot)
      set:
        vessel: fixed_vessel
    - id: dip
      description: Dip the pot into the vessel that holds the liquid.
      action: dunk(container=carried_pot, liquid=vessel)
    - id: check_pot
      description: Note what the pot holds. Cross the thing off, and begin the search anew for the next.
      action: look_at(object=carried_pot)
      set:
        first_contents: pot_contents
        things: things[1:]
        rooms: rooms_from([named_room])
    - id: End
      type: STATE
    edges:
    - source: Start
      target: take_pot_room
    - source: take_pot_room
      target: open_store
    - source: open_store
      target: open_store
      when: len(stores) > 0
    - source: open_store
      target: take_pot
      when: ALWAYS
    - source: take_pot
      target: enter
    - source: enter
      target: move_in
    - source: move_in
      target: enter
      when: len(rooms) > 0
      guidance: The thing is not in this room. Water is in the bathroom's toilet.
      on_error: true
    - source: move_in
      target: pour_in
      when: is_liquid
    - source: move_in
      target: check_pot
      when: ALWAYS
    - source: pour_in
      target: dip
      when: vessel != ""
      guidance: Nothing can be poured from a fixed vessel such as the toilet.
    - source: pour_in
      target: check_pot
      when: ALWAYS
    - source: dip
      target: check_pot
    - source: check_pot
      target: enter
      when: len(things) > 0
    - source: check_pot
      target: End
      when: ALWAYS
  load_device:
    description: Put the carried pot in a heater or freezer, and turn that on.
    inputs:
    - device
    - room
    nodes:
    - id: Start
      type: STATE
    - id: enter
      description: Go to the device's room.
      action: teleport(room=room)
    - id: open_device
      description: Open the device, and leave it open to see inside.
      action: open(object=device)
    - id: load
      description: Put the pot in.
      action: move(object=carried_pot, container=device)
    - id: empty_pot
      description: Pour the pot's contents straight into the device.
      action: pour(source=carried_pot, container=device)
    - id: turn_on
      description: Turn the device on.
      action: activate(device=device)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: enter
    - source: enter
      target: load
      when: device == "stove"
      guidance: The stove has no door.
    - source: enter
      target: open_device
      when: ALWAYS
    - source: open_device
      target: empty_pot
      when: device == cooler and goal_says("to freeze")
      pitfalls: A hot pot keeps heating its contents and may set them on fire.
    - source: open_device
      target: load
      when: ALWAYS
    - source: empty_pot
      target: End
    - source: load
      target: turn_on
    - source: turn_on
      target: End
  convert:
    description: Keep the pot in a heater or freezer until its contents change state, then take it out.
    inputs:
    - device
    - room
    - old_contents
    - ticks
    nodes:
    - id: Start
      type: STATE
    - id: load
      description: Load the device.
      run: load_device(device=device, room=room)
    - id: watch
      description: See what the pot holds now.
      action: look_at(object=device)
      set:
        new_contents: pot_contents
    - id: pause
      description: Wait for the given ticks.
      action: wait(ticks=ticks)
    - id: unload
      description: Take the pot out.
      action: pick_up(object=f"metal pot in {device}")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: load
    - source: load
      target: watch
    - source: watch
      target: unload
      when: new_contents != old_contents
      pitfalls: 'Take the pot out at once: the furnace soon burns food and melts the pot.'
    - source: watch
      target: pause
      when: ALWAYS
    - source: pause
      target: watch
    - source: unload
      target: End
  change_state:
    description: Boil, melt or freeze a substance. Only a solid can melt and only a liquid can freeze, so it may
      need the opposite change first.
    nodes:
    - id: Start
      type: STATE
    - id: collect
      description: Put the substance in the pot.
      run: fill_pot(things=[state_substance])
    - id: focus
      description: Focus on the substance.
      action: focus_on(object=state_substance)
    - id: melt_metal
      description: Melt it in the foundry's furnace, with short waits.
      run: convert(device=furnace, room="foundry", old_contents=first_contents, ticks=short_wait)
    - id: melt_first
      description: Melt it in the kitchen's oven, with short waits.
      run: convert(device="oven", room="kitchen", old_contents=first_contents, ticks=short_wait)
    - id: freeze_first
      description: Freeze it in the workshop's freezer, with long waits.
      run: convert(device=cooler, room="workshop", old_contents=first_contents, ticks=long_wait)
    - id: cool
      description: Put it in the workshop's freezer.
      run: load_device(device=cooler, room="workshop")
    - id: heat
      description: Put it in the foundry's furnace.
      run: load_device(device=furnace, room="foundry")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: collect
    - source: collect
      target: focus
    - source: focus
      target: cool
      when: goal_says("to freeze") and is_liquid
    - source: focus
      target: melt_metal
      when: goal_says("to freeze") and state_substance in hard_to_melt
    - source: focus
      target: melt_first
      when: goal_says("to freeze")
      pitfalls: The furnace sets food on fire, and then it never freezes.
    - source: melt_metal
      target: cool
    - source: focus
      target: freeze_first
      when: goal_says("to melt") and is_liquid
    - source: focus
      target: heat
      when: ALWAYS
      pitfalls: The kitchen stove may be broken, so use the furnace.
    - source: melt_first
      target: cool
    - source: freeze_first
      target: heat
    - source: cool
      target: End
    - source: heat
      target: End
  test_melting_point:
    description: Find on which side of the threshold a melting point lies. A substance that is still solid at the
      threshold melts above it, and one that is liquid there melts below it.
    nodes:
    - id: Start
      type: STATE
    - id: collect
      description: Put the substance in the pot.
      run: fill_pot(things=[second_focus])
    - id: begin
      description: Take the first temperature.
      run: take_temperature(room=named_room)
    - id: heat
      description: Put the solid on the kitchen stove.
      set:
        device: '''stove'''
      run: load_device(device="stove", room="kitchen")
    - id: cool
      description: Put the liquid in the workshop's freezer.
      set:
        device: cooler
      run: load_device(device=cooler, room="workshop")
    - id: pause
      description: Wait a short while.
      action: wait(ticks=short_wait)
    - id: measure
      description: Measure the substance again.
      action: use(tool="thermometer", object=second_focus)
      set:
        degrees: reading
    - id: watch
      description: See whether the substance has changed state.
      action: look_at(object=device)
      set:
        has_changed: pot_contents != first_contents
    - id: judge
      type: REASONING
      description: Compare the substance's state and temperature with the threshold.
    - id: above
      description: Go to the boxes and focus on the one for "above".
      run: focus_in(room=last_named_room, thing=box_for("above"))
    - id: below
      description: Go to the boxes and focus on the one for "below".
      run: focus_in(room=last_named_room, thing=box_for("below"))
    - id: End
      type: STATE
    edges:
    - source: Start
      target: collect
    - source: collect
      target: begin
    - source: begin
      target: judge
    - source: judge
      target: below
      when: is_liquid and degrees <= threshold
    - source: judge
      target: above
      when: not is_liquid and degrees >= threshold
    - source: judge
      target: pause
      when: known(device) and is_far_from_threshold
      guidance: The pot is already being heated or cooled.
    - source: judge
      target: watch
      when: known(device)
      pitfalls: Waiting near the threshold can skip past both it and the melting point.
    - source: judge
      target: cool
      when: is_liquid
    - source: judge
      target: heat
      when: ALWAYS
    - source: heat
      target: watch
    - source: cool
      target: watch
    - source: pause
      target: watch
    - source: measure
      target: judge
    - source: watch
      target: above
      when: has_changed and is_liquid
      guidance: It froze before it cooled to the threshold.
    - source: watch
      target: below
      when: has_changed
      guidance: It melted before it warmed to the threshold.
    - source: watch
      target: measure
      when: ALWAYS
      pitfalls: 'Look before measuring: a substance''s name changes with its state.'
    - source: above
      target: End
    - source: below
      target: End
  focus_in:
    description: Go to a room and focus on a thing there.
    inputs:
    - room
    - thing
    nodes:
    - id: Start
      type: STATE
    - id: enter
      description: Go to the room.
      action: teleport(room=room)
    - id: focus
      description: Focus on the thing.
      action: focus_on(object=thing)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: enter
    - source: enter
      target: focus
    - source: focus
      target: End
  take_temperature:
    description: Focus on the thermometer, then on the substance, and measure it.
    inputs:
    - room
    outputs:
    - degrees
    nodes:
    - id: Start
      type: STATE
    - id: get_thermometer
      description: Fetch the thermometer from the kitchen.
      run: fetch(thing="thermometer", likely_rooms=["kitchen"])
    - id: focus_thermometer
      description: Focus on the thermometer.
      action: focus_on(object="thermometer")
    - id: focus_substance
      description: Go to the substance's room and focus on it.
      run: focus_in(room=room, thing=second_focus)
    - id: measure
      description: Measure the substance.
      action: use(tool="thermometer", object=second_focus)
      set:
        degrees: reading
    - id: End
      type: STATE
    edges:
    - source: Start
      target: get_thermometer
    - source: get_thermometer
      target: focus_thermometer
    - source: focus_thermometer
      target: focus_substance
    - source: focus_substance
      target: measure
    - source: measure
      target: End
  deliver:
    description: Carry a thing from this room to a box in the last room that the request names.
    inputs:
    - thing
    - box
    nodes:
    - id: Start
      type: STATE
    - id: take
      description: Pick the thing up.
      action: pick_up(object=thing)
    - id: enter
      description: Go to the box's room.
      action: teleport(room=last_named_room)
    - id: place
      description: Put the thing in the box.
      action: move(object=thing, container=box)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: take
    - source: take
      target: enter
    - source: enter
      target: place
    - source: place
      target: End
  link:
    description: Join two terminals with a wire.
    inputs:
    - wire
    - one
    - other
    nodes:
    - id: Start
      type: STATE
    - id: first_end
      description: Connect one terminal to the wire's terminal 1.
      action: connect(terminal=one, other=f"{wire} terminal 1")
    - id: second_end
      description: Connect the other to the wire's terminal 2.
      action: connect(terminal=other, other=f"{wire} terminal 2")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: first_end
    - source: first_end
      target: second_end
    - source: second_end
      target: End
  test_conductivity:
    description: Wire the object in series with the workshop's battery and a bulb. It conducts if the bulb lights.
    nodes:
    - id: Start
      type: STATE
    - id: get_object
      description: Fetch the object.
      run: fetch(thing=first_focus, likely_rooms=[named_room])
    - id: focus
      description: Focus on the object.
      action: focus_on(object=first_focus)
    - id: survey
      description: Go to the workshop, and note its wires and a bulb.
      set:
        wires: wires_seen(scene)
        bulb: bulb_seen(scene)
      run: visit(room="workshop")
    - id: drop
      description: Put the object down.
      action: put_down(object=first_focus)
    - id: battery_to_bulb
      description: Wire the battery's anode to the bulb's cathode.
      run: link(wire=wires[0], one="battery anode", other=f"{bulb} cathode")
    - id: battery_to_object
      description: Wire the battery's cathode to the object's terminal 1.
      run: link(wire=wires[1], one="battery cathode", other=f"{first_focus} terminal 1")
    - id: bulb_to_object
      description: Wire the bulb's anode to the object's terminal 2.
      run: link(wire=wires[2], one=f"{bulb} anode", other=f"{first_focus} terminal 2")
    - id: pause
      description: Wait a short while for the current.
      action: wait(ticks=short_wait)
    - id: watch
      description: Look at the bulb.
      action: look_at(object=bulb)
    - id: conducts
      description: Put the object in the box for "conductive".
      action: move(object=first_focus, container=box_for("conductive"))
    - id: insulates
      description: Put the object in the box for "nonconductive".
      action: move(object=first_focus, container=box_for("nonconductive"))
    - id: End
      type: STATE
    edges:
    - source: Start
      target: get_object
    - source: get_object
      target: focus
    - source: focus
      target: survey
    - source: survey
      target: drop
    - source: drop
      target: battery_to_bulb
    - source: battery_to_bulb
      target: battery_to_object
    - source: battery_to_object
      target: bulb_to_object
    - source: bulb_to_object
      target: pause
    - source: pause
      target: watch
    - source: watch
      target: conducts
      when: is_lit
    - source: watch
      target: insulates
      when: ALWAYS
    - source: conducts
      target: End
    - source: insulates
      target: End
  power_component:
    description: Wire a component in the workshop to a power source of the kind asked for.
    nodes:
    - id: Start
      type: STATE
    - id: survey
      description: Go to the workshop and note two wires. The source is the battery, unless the task asks for a
        kind.
      set:
        wires: wires_seen(scene)[:2]
        source: '''battery'''
      run: visit(room="workshop")
    - id: focus
      description: Focus on the component.
      action: focus_on(object=first_focus)
    - id: start_generator
      description: Use the fuelled generator as the source. Turn it on.
      action: activate(device=first_seen(fuelled_sources, scene))
      set:
        source: first_seen(fuelled_sources, scene)
    - id: choose_renewable
      type: STATE
      description: Use the renewable source. The parts are the source, the component and the two wires.
      set:
        source: first_seen(renewable_sources, scene)
        to_carry: circuit_parts(source, wires)
        to_drop: to_carry
    - id: take_part
      description: Pick up the next part.
      action: pick_up(object=to_carry[0])
      set:
        to_carry: to_carry[1:]
    - id: go_outside
      description: Carry the parts outside, where sun and wind reach the source.
      action: teleport(room="outside")
    - id: drop_part
      description: Put down the next part.
      action: put_down(object=to_drop[0])
      set:
        to_drop: to_drop[1:]
    - id: first_wire
      description: Wire the source's anode to the component's cathode.
      run: link(wire=wires[0], one=f"{source} anode", other=f"{first_focus} cathode")
    - id: second_wire
      description: Wire the source's cathode to the component's anode.
      run: link(wire=wires[1], one=f"{source} cathode", other=f"{first_focus} anode")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: survey
    - source: survey
      target: focus
    - source: focus
      target: start_generator
      when: goal_says("nonrenewable")
    - source: focus
      target: choose_renewable
      when: goal_says("renewable")
    - source: focus
      target: first_wire
      when: ALWAYS
    - source: start_generator
      target: first_wire
    - source: choose_renewable
      target: take_part
    - source: take_part
      target: take_part
      when: len(to_carry) > 0
    - source: take_part
      target: go_outside
      when: ALWAYS
    - source: go_outside
      target: drop_part
    - source: drop_part
      target: drop_part
      when: len(to_drop) > 0
    - source: drop_part
      target: first_wire
      when: ALWAYS
    - source: first_wire
      target: second_wire
    - source: second_wire
      target: End
  follow_plant:
    description: Focus on the potted plants outside, one for each of {plant_stages}.
    nodes:
    - id: Start
      type: STATE
      set:
        stages: plant_stages
    - id: enter
      description: Go outside.
      action: teleport(room="outside")
    - id: look
      description: See the plants' stages.
      action: look_around()
    - id: focus
      description: Focus on the plant at the next stage.
      action: focus_on(object=plant_at_stage(stages[0]))
      set:
        stages: stages[1:]
    - id: pause
      description: Wait a short while for a plant to reach the stage.
      action: wait(ticks=short_wait)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: enter
    - source: enter
      target: look
    - source: look
      target: focus
      when: pot_at_stage(stages[0]) != ""
    - source: look
      target: pause
      when: ALWAYS
    - source: pause
      target: look
    - source: focus
      target: look
      when: len(stages) > 0
      pitfalls: The plants keep growing, so look again each time.
    - source: focus
      target: End
      when: ALWAYS
  slide:
    description: See how far a block slides down a plane in a given time.
    inputs:
    - block
    - plane
    - ticks
    outputs:
    - distance
    nodes:
    - id: Start
      type: STATE
    - id: place
      description: Put the block on the plane.
      action: move(object=block, container=plane)
    - id: pause
      description: Wait for the given ticks.
      action: wait(ticks=ticks)
    - id: watch
      description: Note how far down it is.
      action: look_at(object=plane)
      set:
        distance: percent_down
    - id: End
      type: STATE
    edges:
    - source: Start
      target: place
    - source: place
      target: pause
    - source: pause
      target: watch
    - source: watch
      target: End
  compare_planes:
    description: Slide one block down both planes for the same time. It is slower on the shallower or rougher plane.
    nodes:
    - id: Start
      type: STATE
    - id: survey
      description: Note the planes and the block in the workshop. Begin with long waits.
      set:
        planes: planes_seen(scene)
        block: block_seen(scene)
        ticks: long_wait
      run: visit(room="workshop")
    - id: slide_first
      description: Time the first plane.
      set:
        first_distance: distance
      run: slide(block=block, plane=planes[0], ticks=ticks)
    - id: slide_second
      description: Time the second plane.
      set:
        second_distance: distance
      run: slide(block=block, plane=planes[1], ticks=ticks)
    - id: shorten
      type: STATE
      description: Change to short waits, since the block may have reached the bottom of both.
      set:
        ticks: short_wait
    - id: focus_first
      description: Focus on the first plane.
      action: focus_on(object=planes[0])
    - id: focus_second
      description: Focus on the second plane.
      action: focus_on(object=planes[1])
    - id: End
      type: STATE
    edges:
    - source: Start
      target: survey
    - source: survey
      target: slide_first
    - source: slide_first
      target: slide_second
    - source: slide_second
      target: shorten
      when: first_distance == second_distance and ticks == long_wait
    - source: slide_second
      target: focus_first
      when: wants_slower_plane and first_distance < second_distance
    - source: slide_second
      target: focus_first
      when: not wants_slower_plane and first_distance > second_distance
    - source: slide_second
      target: focus_second
      when: ALWAYS
    - source: shorten
      target: slide_first
    - source: focus_first
      target: End
    - source: focus_second
      target: End
  blend:
    description: Pour paints into a vessel, mix them, and focus on the new paint.
    inputs:
    - colours
    - vessel
    - new_colour
    nodes:
    - id: Start
      type: STATE
    - id: pour_paint
      description: Pour in the next colour.
      action: pour(source=f"{colours[0]} paint", container=vessel)
      set:
        colours: colours[1:]
    - id: stir
      description: Mix the vessel.
      action: mix(container=vessel)
    - id: focus
      description: Focus on the new paint.
      action: focus_on(object=f"{new_colour} paint")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: pour_paint
    - source: pour_paint
      target: pour_paint
      when: len(colours) > 0
    - source: pour_paint
      target: stir
      when: ALWAYS
    - source: stir
      target: focus
    - source: focus
      target: End
  let_grow:
    description: Let time pass, and see what has grown.
    outputs:
    - scene
    nodes:
    - id: Start
      type: STATE
    - id: pause
      description: Wait a long while.
      action: wait(ticks=long_wait)
    - id: look
      description: Note what the room shows now.
      action: look_around()
      set:
        scene: result
    - id: End
      type: STATE
    edges:
    - source: Start
      target: pause
    - source: pause
      target: look
    - source: look
      target: End
  sow:
    description: Plant one seed in a greenhouse pot, digging soil for it if it has none. The pots already hold enough
      water.
    inputs:
    - seed
    - pot
    nodes:
    - id: Start
      type: STATE
    - id: check_pot
      description: See whether the pot has soil.
      action: look_at(object=pot)
    - id: get_shovel
      description: Fetch the shovel.
      run: fetch(thing="shovel", likely_rooms=shovel_rooms)
    - id: go_outside
      description: Take the shovel outside, the only place with ground to dig.
      action: teleport(room="outside")
    - id: dig
      description: Dig the ground.
      action: use(tool="shovel", object="ground")
    - id: take_soil
      description: Pick the soil up.
      action: pick_up(object="soil")
    - id: go_back
      description: Return to the greenhouse.
      action: teleport(room="greenhouse")
    - id: add_soil
      description: Put the soil in the pot.
      action: move(object="soil in inventory", container=pot)
    - id: plant
      description: Put the seed in the pot.
      action: move(object=seed, container=pot)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: check_pot
    - source: check_pot
      target: plant
      when: has_soil
      pitfalls: Give each seed its own pot, or one plant dies.
    - source: check_pot
      target: get_shovel
      when: ALWAYS
    - source: get_shovel
      target: go_outside
    - source: go_outside
      target: dig
    - source: dig
      target: take_soil
    - source: take_soil
      target: go_back
    - source: go_back
      target: add_soil
    - source: add_soil
      target: plant
    - source: plant
      target: End
  sow_first_seed:
    description: Bring the seed jar to the greenhouse, and sow its first seed in the first pot.
    outputs:
    - seeds
    - pots
    nodes:
    - id: Start
      type: STATE
    - id: get_jar
      description: Fetch the seed jar.
      run: fetch(thing="seed jar", likely_rooms=[seed_room])
    - id: list_seeds
      description: Note its seeds.
      action: look_at(object="seed jar")
      set:
        seeds: seeds_seen(result)
    - id: survey
      description: Note the greenhouse's pots.
      set:
        pots: pots_seen(scene)
      run: visit(room="greenhouse")
    - id: plant
      description: Sow the first seed.
      run: sow(seed=f"{seeds[0]} in seed jar", pot=pots[0])
    - id: End
      type: STATE
    edges:
    - source: Start
      target: get_jar
    - source: get_jar
      target: list_seeds
    - source: list_seeds
      target: survey
    - source: survey
      target: plant
    - source: plant
      target: End
  cross_two_plants:
    description: Sow two seeds from the jar, and shut the bees in with them.
    outputs:
    - pots
    nodes:
    - id: Start
      type: STATE
    - id: first_plant
      description: Sow the first seed.
      run: sow_first_seed()
    - id: second_plant
      description: Sow the second seed in the second pot.
      run: sow(seed=f"{seeds[1]} in seed jar", pot=pots[1])
    - id: close_hallway
      description: Close the door to the hallway.
      action: close(object="door to hallway")
    - id: close_outside
      description: Close the door to the outside.
      action: close(object="door to outside")
    - id: free_bees
      description: Open the bee hive.
      action: open(object="bee hive")
    - id: End
      type: STATE
    edges:
    - source: Start
      target: first_plant
    - source: first_plant
      target: second_plant
    - source: second_plant
      target: close_hallway
    - source: close_hallway
      target: close_outside
    - source: close_outside
      target: free_bees
      pitfalls: With a door open, the bees leave and nothing is pollinated.
    - source: free_bees
      target: End
  test_dominance:
    description: Cross the jar's two pure-bred parents, which differ in the trait. Their offspring shows the dominant
      form.
    nodes:
    - id: Start
      type: STATE
    - id: cross
      description: Sow both parents and free the bees.
      run: cross_two_plants()
    - id: await_seed
      description: Wait for a new seed, and note how it shows the trait.
      set:
        offspring: seeds_seen(scene)
        shown: trait_words(scene)
      run: let_grow()
    - id: plant
      description: Sow the new seed in the third pot.
      run: sow(seed=offspring[0], pot=pots[2])
    - id: await_growth
      description: Wait for the young plant in the third pot to show the trait.
      set:
        shown: trait_words(pot_line(pots[2], scene))
      run: let_grow()
    - id: judge
      type: REASONING
      description: Compare the offspring with the trait that the task names.
    - id: dominant
      description: Focus on the box for "dominant".
      action: focus_on(object=box_for("dominant"))
    - id: recessive
      description: Focus on the box for "recessive".
      action: focus_on(object=box_for("recessive"))
    - id: End
      type: STATE
    edges:
    - source: Start
      target: cross
    - source: cross
      target: await_seed
    - source: await_seed
      target: await_seed
      when: len(offspring) == 0
    - source: await_seed
      target: judge
      when: trait_part == "seed"
      guidance: The new seed itself shows a seed trait.
    - source: await_seed
      target: plant
      when: ALWAYS
    - source: plant
      target: await_growth
    - source: await_growth
      target: await_growth
      when: len(shown) == 0
    - source: await_growth
      target: judge
      when: ALWAYS
    - source: judge
      target: dominant
      when: trait_value in shown
    - source: judge
      target: recessive
      when: ALWAYS
    - source: dominant
      target: End
    - source: recessive
      target: End
nodes:
- id: Start
  type: STATE
  description: Choose the procedure by the task's first sentence.
- id: state
  description: Change a substance's state.
  run: change_state()
- id: melting_point
  description: Test a melting point.
  run: test_melting_point()
- id: measure_substance
  description: Take its temperature.
  run: take_temperature(room=named_room)
- id: place_above
  description: Put it in the box for "above".
  run: deliver(thing=second_focus, box=box_for("above"))
- id: place_below
  description: Put it in the box for "below".
  run: deliver(thing=second_focus, box=box_for("below"))
- id: conductivity
  description: Test whether an object conducts.
  run: test_conductivity()
- id: power
  description: Power a component.
  run: power_component()
- id: see_animals
  description: See the animals outside.
  run: visit(room="outside")
- id: longest
  description: Focus on the longest-lived.
  action: focus_on(object=shown_name(animals_seen(scene)[-1], scene))
- id: shortest
  description: Focus on the shortest-lived.
  action: focus_on(object=shown_name(animals_seen(scene)[0], scene))
- id: seek_lifeless
  description: Go to the kitchen and choose the {lifeless_thing}.
  action: teleport(room="kitchen")
  set:
    thing: lifeless_thing
- id: seek_plant
  description: Choose a plant in the greenhouse.
  set:
    thing: potted_plant(scene)
  run: visit(room="greenhouse")
- id: seek_animal
  description: Choose the longest-lived animal outside. An egg counts.
  set:
    thing: shown_name(animals_seen(scene)[-1], scene)
  run: visit(room="outside")
- id: focus_thing
  description: Focus on it.
  action: focus_on(object=thing)
- id: carry
  description: Carry it to the box.
  run: deliver(thing=thing, box=only_box)
- id: plant_life
  description: Show a plant's life stages.
  run: follow_plant()
- id: animal_life
  description: Go outside, to watch the animal grow. No stage is done yet.
  set:
    stage_done: ''''''
  run: visit(room="outside")
- id: watch_animal
  description: Look at the animal by its species' name.
  action: look_at(object=species)
  set:
    stage: result
- id: focus_animal
  description: Focus on it by its species' name, and note the stage as done.
  action: focus_on(object=species)
  set:
    stage_done: stage
- id: await_stage
  description: Wait for it to grow.
  action: wait(ticks=long_wait)
- id: planes
  description: Compare two inclined planes.
  run: compare_planes()
- id: find_vessel
  description: Find an empty vessel in the art studio.
  set:
    vessel: empty_vessel(scene)
  run: visit(room="art studio")
- id: secondary
  description: Blend the base colour from its two primary colours.
  run: blend(colours=secondary_colours[base_colour], vessel=vessel, new_colour=base_colour)
- id: open_spares
  description: Open the large cupboard, which holds more paint.
  action: open(object="large cupboard")
- id: tertiary
  description: Blend in the added colour.
  run: blend(colours=added_colours, vessel=vessel, new_colour=wanted_colour)
- id: get_recipe
  description: Fetch the recipe.
  run: fetch(thing="recipe", likely_rooms=[named_room])
- id: read_recipe
  description: Read its ingredients.
  action: read(object="recipe")
  set:
    ingredients: recipe_ingredients
- id: collect_ingredients
  description: Put them in the pot.
  run: fill_pot(things=ingredients)
- id: mix_ingredients
  description: Mix the pot.
  action: mix(container=carried_pot)
- id: focus_product
  description: Focus on the product.
  action: focus_on(object=product)
- id: genetics
  description: Test whether a trait is dominant.
  run: test_dominance()
- id: cross_trees
  description: Sow two trees and free the bees.
  run: cross_two_plants()
- id: await_fruit
  description: Wait for fruit.
  run: let_grow()
- id: focus_fruit
  description: Focus on the fruit on the tree.
  action: focus_on(object=f"{crop} in {crop} tree")
- id: seed
  description: Sow a seed.
  run: sow_first_seed()
- id: focus_seed
  description: Focus on the sown seed.
  action: focus_on(object=f"{seeds[0]} in {pots[0]}")
- id: await_goal
  description: Wait a long while for the game to end.
  action: wait(ticks=long_wait)
  set:
    waits: default(waits, 0) + 1
- id: End
  type: STATE
edges:
- source: Start
  target: melting_point
  when: goal_says("melting point")
- source: Start
  target: state
  when: is_about_state
- source: Start
  target: measure_substance
  when: goal_says("temperature of")
- source: Start
  target: conductivity
  when: goal_says("conductive")
- source: Start
  target: power
  when: goal_says("turn on")
- source: Start
  target: see_animals
  when: goal_says("life span")
- source: Start
  target: seek_lifeless
  when: goal_says("non-living")
- source: Start
  target: seek_plant
  when: goal_says("to find") and goal_says("plant")
- source: Start
  target: seek_animal
  when: goal_says("to find")
- source: Start
  target: plant_life
  when: goal_says("life stages") and goal_says(" plant")
- source: Start
  target: animal_life
  when: goal_says("life stages")
- source: Start
  target: planes
  when: goal_says("inclined plane")
- source: Start
  target: get_recipe
  when: goal_says("create the substance")
- source: Start
  target: find_vessel
  when: goal_says("paint")
- source: Start
  target: genetics
  when: goal_says("dominant")
- source: Start
  target: seed
  when: goal_says("from seed")
- source: Start
  target: cross_trees
  when: ALWAYS
  guidance: The only kind left is growing a fruit.
- source: seed
  target: focus_seed
- source: focus_seed
  target: await_goal
- source: state
  target: await_goal
- source: power
  target: await_goal
- source: await_goal
  target: await_goal
  when: waits < most_waits
- source: await_goal
  target: End
  when: ALWAYS
- source: melting_point
  target: End
- source: measure_substance
  target: place_above
  when: degrees > threshold
- source: measure_substance
  target: place_below
  when: ALWAYS
- source: place_above
  target: End
- source: place_below
  target: End
- source: conductivity
  target: End
- source: see_animals
  target: longest
  when: goal_says("longest")
- source: see_animals
  target: shortest
  when: ALWAYS
- source: longest
  target: shortest
  when: goal_says("shortest")
- source: longest
  target: End
  when: ALWAYS
- source: shortest
  target: End
- source: seek_lifeless
  target: focus_thing
- source: seek_plant
  target: focus_thing
- source: seek_animal
  target: focus_thing
- source: focus_thing
  target: carry
- source: carry
  target: End
- source: plant_life
  target: End
- source: animal_life
  target: watch_animal
  pitfalls: 'Different species look alike: a moth''s egg is shown as a butterfly egg.'
- source: watch_animal
  target: End
  when: is_dead
- source: watch_animal
  target: await_stage
  when: stage == stage_done
  pitfalls: Focusing twice in one stage fails the task.
- source: watch_animal
  target: focus_animal
  when: ALWAYS
- source: focus_animal
  target: await_stage
- source: await_stage
  target: watch_animal
- source: planes
  target: End
- source: find_vessel
  target: secondary
- source: secondary
  target: open_spares
  when: len(added_colours) > 0
- source: secondary
  target: End
  when: ALWAYS
- source: open_spares
  target: tertiary
  pitfalls: Finish by focusing on the two-part colour, even if the task's last sentence names the base colour.
- source: tertiary
  target: End
- source: get_recipe
  target: read_recipe
- source: read_recipe
  target: collect_ingredients
- source: collect_ingredients
  target: mix_ingredients
- source: mix_ingredients
  target: focus_product
- source: focus_product
  target: End
- source: genetics
  target: End
- source: cross_trees
  target: await_fruit
- source: await_fruit
  target: focus_fruit
  when: fruit_is_seen(scene)
- source: await_fruit
  target: await_fruit
  when: ALWAYS
- source: focus_fruit
  target: End

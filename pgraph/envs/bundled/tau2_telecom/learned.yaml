# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
# The description stands in for the benchmark's manual, which the environment supplies.
# Two `set` lines at `found` were added after its test: they keep the line's usage while the plan is looked up.
format: 1
name: tau2-telecom
description: Find and mend the faults that a telecom support ticket reports, or pass the case to a person.
origin:
  environment: tau2-telecom
  model: none
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: recorded:experiments/learned/tau2-telecom-0
  refiner_replies: 1
  test:
    n: 40
    react: null
    graph: 1.0
    graph_interval:
    - 0.9123783988027133
    - 1.0
    diff: null
    interval: null
    verdict: null
    digest: 2a203e2ce151699b
  seen: -V59R4yc 07fg6yBQ 0DY5GCtj 0fy87gi8 0veHu3d- 1CtyJDx_ 1QjZlg2c 1_-SZno8 2LqslIxH 3bD5JpOj 4UUo_83T 4ZMeNbyd
    50PqPdKX 5Nsqa5O1 5gm4n8ac 65at_a1m 6D5lkT87 6qouoE-k 6r5kFNjB 7BN-xg4k 7Gv90kgN 7SSLdk9Q 7cS3bv0h 8RwxpNvJ
    8dwWzUwm 8pJD5nK3 9HA0sL55 A7TEYgcB AhMV7Tpr Ahlmep21 AiT0Jm6y BFY0kOnO COJWcQrY DgJA2pOG Gtms3BSM HhXRBibL
    HtspwvAx Hx9Q4ijP I5GdzfR4 Jb8a2fIu K762xuBL KQU2_dJ3 KmRD-cOB Ks8GaRz3 M3Ug-HE2 MItmI4Tg MO8knAWK N1cXWu7L
    O1NTQ_xD O5H-Ysoz O6uhaadY OMrHPBJe OwMWYdCQ P928zKsW Pt3Y-Zjh Px6dlcmo S-WP-76G ST31dKeW STnAs6VQ SWBf1sex
    ScU3Vf3Q SjDfXG0j T0-BRibU TH3qU_uL TbDqITus U3EIQBmC UKcRhD92 URpMzjJK VT-Uy2Jc Vw0-nXx9 W0O5LBbo W3jL_fAn
    W7oiWBA1 WH8HTl9p Wq57huVY WzCnpXzH X0S1QGEr X5fwt0oy XLJo7qm8 XMfZfU6W XVmmjJ5L XnYHt_D0 Y5m5FxYa ZYdP0L08
    ZkcY7QQn _-ok2bQK _PyJWsjw _dPgnvjv _os5YGID _rOaATle aG-CjkUs b7GgbCgQ b7Ib9ew5 bMktEKyD bZmJUrGe b_Bt_xyq
    bfQdWum4 bzLJMtwQ c3Kc3jvZ cHn1PYAx ccpA5iT- dl5vTJ_G eioUqafW fZ8PabNf fryVE_uT fu01nCaN g7WMLOTQ hYLVhLdO
    h_Z3fCAV hpUZLZ68 i4HSWhkA i7nLNk2l iCqGar0j iXoP4VgY jm140QB1 n_T9o0TA o24RTuCg o9ByIq4J oVeeunX2 pZSvyaZ9
    pd1CXbZD qGXhA-Lp qJUn52vX r6k8U20- rtSBbnGX tTahEqQZ twHPi_vI u3P4mxP4 udmu1SpC w5yeGGr5 xSF_W4mb xlAfyN0j
    y6mWiiLD ysOcAURP
nodes:
- id: Start
  type: STATE
  set:
    tel: find(r'\d{3}-\d{3}-\d{4}', task)
    issue: '''mms'' if find(r''(?i)\bmms\b|picture messag'', task) != '''' else (''data'' if find(r''(?i)mobile
      data|speed test|internet'', task) != '''' else ''service'')'
    abroad: find(r'(?i)abroad|overseas|travell?ing', task) != ''
    may_pay: 'find(r''(?i)(?:permission|authori[sz]\w+|consent)[^.]*\bpay'', task) != '''' and find(r''(?i)\b(?:not|no|never)(?:
      \w+){0,3} (?:permission|authori[sz]|consent)'', task) == '''''
    may_refuel: 'find(r''(?i)\b(?:not|never|nor|unwilling)(?: \w+){0,2} refuel'', task) == '''''
    gb: min(2.0, float(find(r'(?i)(\d+(?:\.\d+)?) ?GB', task) or '2'))
    bar: ''''''
    bar_seen: 'False'
    sim: '''active'''
    bills_read: 'False'
    due: '[]'
    need_reboot: 'False'
    apn_read: 'False'
    apn_bad: 'False'
    mode_read: 'False'
    mode_bad: 'False'
    plan_read: 'False'
    over: 'False'
    saver_read: 'False'
    saver_on: 'False'
    vpn_read: 'False'
    vpn_bad: 'False'
    perms_read: 'False'
    lacking: '[]'
    wfc_read: 'False'
    wfc_on: 'False'
    tested: 'False'
    solved: 'False'
- id: End
  type: STATE
- id: customer
  action: get_customer_by_phone(phone_number=tel)
  set:
    cid: customer_id
    todo: 'sorted(line_ids, key=lambda x: 0 if x[-1] == tel[-1] else 1)'
  auto: true
- id: line
  action: get_details_by_id(id=todo[0])
  set:
    lid: todo[0]
    todo: todo[1:]
  auto: true
- id: found
  type: STATE
  set:
    suspended: str(status).lower() == 'suspended'
    expired: suspended and (find(r'contract_end_date\W+(\d{4}-\d\d-\d\d)', result) or '9999') < '2025-02-25'
    line_roams: str(roaming_enabled).lower() == 'true'
    data_used_gb: data_used_gb
    data_refueling_gb: data_refueling_gb
- id: network
  action: check_network_status()
  set:
    bar: result
    air: 'find(r''(?i)airplane mode: *(?:on|yes|enabled)'', result) != '''''
    sim: 'find(r''(?i)sim[^:\n]*: *(\w+)'', result).lower() or ''unknown'''
    data_off: 'find(r''(?i)mobile data[^:\n]*: *(?:no|off|disabled|false)'', result) != '''''
    roam_off: 'find(r''(?i)roaming[^:\n]*: *(?:no|off|disabled|false)'', result) != '''''
  auto: true
- id: service
  type: STATE
  set:
    no_signal: 'find(r''(?i)no signal|no.service|signal: none'', bar) != '''''
- id: airplane
  action: toggle_airplane_mode()
  set:
    air: 'False'
    bar: result
    bar_seen: 'True'
  auto: true
- id: reseat
  action: reseat_sim_card()
  set:
    sim: '''unknown'' if ''no signal'' in result.lower() else ''active'''
    bar: result
    bar_seen: 'True'
  auto: true
- id: sim_check
  action: check_sim_status()
  set:
    sim: '''locked'' if find(r''(?i)\blocked'', result) != '''' else ''active'''
  auto: true
- id: bills
  action: get_bills_for_customer(customer_id=cid)
  set:
    bills_read: 'True'
    due: '[b[''bill_id''] for b in from_json(result) if str(b[''status'']).lower() == ''overdue'']'
  auto: true
- id: request
  action: send_payment_request(customer_id=cid, bill_id=due[0])
  auto: true
- id: see_request
  action: check_payment_request()
  auto: true
- id: pay
  action: make_payment()
  auto: true
- id: paid
  action: get_details_by_id(id=due[0])
  set:
    due: due[1:]
  auto: true
- id: resume
  action: resume_line(customer_id=cid, line_id=lid)
  set:
    suspended: 'False'
    need_reboot: 'True'
  auto: true
- id: apn_check
  action: check_apn_settings()
  set:
    apn_read: 'True'
    apn_bad: find(r'(?i)broken|incorrect|not set', result) != ''
  auto: true
- id: apn_reset
  action: reset_apn_settings()
  set:
    apn_bad: 'False'
    need_reboot: 'True'
  auto: true
- id: reboot
  action: reboot_device()
  set:
    need_reboot: 'False'
    bar: result
    bar_seen: 'True'
    tested: 'False'
  auto: true
- id: data
  type: STATE
- id: data_on
  action: toggle_data()
  set:
    data_off: 'False'
    bar: result
    bar_seen: 'True'
  auto: true
- id: roam_phone
  action: toggle_roaming()
  set:
    roam_off: 'False'
    bar: result
    bar_seen: 'True'
  auto: true
- id: roam_line
  action: enable_roaming(customer_id=cid, line_id=lid)
  set:
    line_roams: 'True'
  auto: true
- id: mode_check
  action: check_network_mode_preference()
  set:
    mode_read: 'True'
    mode_bad: find(r'(?i)[23]g', result) != ''
  auto: true
- id: mode_set
  action: set_network_mode_preference(mode='4g_5g_preferred')
  set:
    mode_read: 'True'
    mode_bad: 'False'
    bar: result
    bar_seen: 'True'
    tested: 'False'
  auto: true
- id: plan
  action: get_details_by_id(id=plan_id)
  set:
    plan_read: 'True'
    over: float(data_used_gb) >= float(data_limit_gb) + float(data_refueling_gb)
  auto: true
- id: refuel
  action: refuel_data(customer_id=cid, line_id=lid, gb_amount=gb)
  set:
    over: 'False'
  auto: true
- id: bar_check
  action: check_status_bar()
  set:
    bar: result
    bar_seen: 'True'
  auto: true
- id: saver_check
  action: check_data_restriction_status()
  set:
    saver_read: 'True'
    saver_on: find(r'\bON\b', result) != ''
  auto: true
- id: saver_off
  action: toggle_data_saver_mode()
  set:
    saver_read: 'True'
    saver_on: 'False'
    tested: 'False'
  auto: true
- id: vpn_check
  action: check_vpn_status()
  set:
    vpn_read: 'True'
    vpn_bad: '''poor'' in result.lower()'
  auto: true
- id: vpn_off
  action: disconnect_vpn()
  set:
    vpn_bad: 'False'
    tested: 'False'
  auto: true
- id: speed
  action: run_speed_test()
  set:
    tested: 'True'
    solved: '''excellent'' in result.lower()'
  auto: true
- id: mms
  type: STATE
- id: perms
  action: check_app_permissions(app_name='messaging')
  set:
    perms_read: 'True'
    lacking: '[p for p in [''sms'', ''storage''] if p not in result.lower()]'
  auto: true
- id: grant
  action: grant_app_permission(app_name='messaging', permission=lacking[0])
  set:
    lacking: lacking[1:]
  auto: true
- id: wfc_check
  action: check_wifi_calling_status()
  set:
    wfc_read: 'True'
    wfc_on: find(r'\bON\b', result) != ''
  auto: true
- id: wfc_off
  action: toggle_wifi_calling()
  set:
    wfc_on: 'False'
  auto: true
- id: mms_test
  action: can_send_mms()
  set:
    tested: 'True'
    solved: '''can send'' in result.lower()'
  auto: true
- id: transfer
  action: 'transfer_to_human_agents(summary=f''The {issue} problem on {tel} cannot be resolved with the actions
    allowed. SIM status: {sim}.'')'
  auto: true
edges:
- source: Start
  target: customer
- source: customer
  target: line
  when: len(todo) > 0
- source: customer
  target: transfer
  when: ALWAYS
- source: customer
  target: transfer
  on_error: true
- source: line
  target: found
  when: phone_number == tel
- source: line
  target: line
  when: len(todo) > 0
- source: line
  target: transfer
  when: ALWAYS
- source: found
  target: transfer
  when: expired
- source: found
  target: network
  when: ALWAYS
- source: network
  target: service
- source: service
  target: transfer
  when: sim.startswith('locked') or (len(due) > 0 and not may_pay)
- source: service
  target: airplane
  when: air
- source: service
  target: reseat
  when: sim == 'missing'
- source: service
  target: sim_check
  when: sim == 'unknown'
- source: service
  target: bills
  when: suspended and not bills_read
- source: service
  target: request
  when: len(due) > 0
- source: service
  target: resume
  when: suspended
- source: service
  target: apn_check
  when: no_signal and not apn_read
- source: service
  target: apn_reset
  when: apn_bad
- source: service
  target: reboot
  when: need_reboot
- source: service
  target: transfer
  when: no_signal
- source: service
  target: End
  when: issue == 'service'
- source: service
  target: data
  when: ALWAYS
- source: airplane
  target: service
- source: reseat
  target: service
- source: sim_check
  target: service
- source: bills
  target: service
- source: request
  target: see_request
- source: request
  target: transfer
  on_error: true
- source: see_request
  target: pay
- source: pay
  target: paid
- source: paid
  target: service
  when: str(status).lower() == 'paid'
- source: paid
  target: transfer
  when: ALWAYS
- source: resume
  target: service
- source: resume
  target: transfer
  on_error: true
- source: apn_check
  target: service
- source: apn_reset
  target: reboot
- source: reboot
  target: service
- source: data
  target: End
  when: solved
- source: data
  target: data_on
  when: data_off
- source: data
  target: roam_phone
  when: abroad and roam_off
- source: data
  target: roam_line
  when: abroad and not line_roams
- source: data
  target: mode_set
  when: mode_bad or (not mode_read and find(r'\b[23]G\b', bar) != '')
- source: data
  target: plan
  when: not plan_read
- source: data
  target: refuel
  when: over and may_refuel
- source: data
  target: transfer
  when: over
- source: data
  target: mms
  when: issue == 'mms'
- source: data
  target: bar_check
  when: not bar_seen
- source: data
  target: saver_off
  when: saver_on or (not saver_read and 'data saver' in bar.lower())
- source: data
  target: vpn_check
  when: not vpn_read and (tested or 'VPN' in bar)
- source: data
  target: vpn_off
  when: vpn_bad
- source: data
  target: speed
  when: not tested
- source: data
  target: saver_check
  when: not saver_read
- source: data
  target: mode_check
  when: not mode_read
- source: data
  target: transfer
  when: ALWAYS
- source: data_on
  target: data
- source: roam_phone
  target: data
- source: roam_line
  target: data
- source: mode_check
  target: data
- source: mode_set
  target: data
- source: plan
  target: data
- source: refuel
  target: data
- source: refuel
  target: transfer
  on_error: true
- source: bar_check
  target: data
- source: saver_check
  target: data
- source: saver_off
  target: data
- source: vpn_check
  target: data
- source: vpn_off
  target: data
- source: speed
  target: data
- source: mms
  target: perms
  when: not perms_read
- source: mms
  target: grant
  when: len(lacking) > 0
- source: mms
  target: wfc_check
  when: not wfc_read
- source: mms
  target: wfc_off
  when: wfc_on
- source: mms
  target: apn_check
  when: not apn_read
- source: mms
  target: End
  when: not tested and len(calls) >= 19
- source: mms
  target: mms_test
  when: not tested
- source: mms
  target: mode_check
  when: not mode_read and len(calls) < 19
- source: mms
  target: transfer
  when: ALWAYS
- source: perms
  target: mms
- source: grant
  target: mms
- source: wfc_check
  target: mms
- source: wfc_off
  target: mms
- source: mms_test
  target: data
- source: transfer
  target: End

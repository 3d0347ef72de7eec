# Model-written: a frontier model, through `external`, proposed this graph as the refiner. experiments/learned/ has its replies.
format: 2
name: tau2-telecom
description: Solve a ticket about phone service, mobile data or picture messages (MMS). Identify the line, restore
  its signal, then mend data and MMS as far as the ticket needs, changing only what is wrong. Test the outcome,
  and transfer to a human if it is not solved.
origin:
  environment: tau2-telecom
  model: none
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: external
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
    tasks: null
    left_out: 0
    verdict: null
    digest: 5b8ef2e36c7a662c
  evidence:
    digest: 5b8ef2e36c7a662c
    episodes: 74
    edges:
      '0':
      - 74
      - 1.0
      '2':
      - 2
      - 1.0
      '3':
      - 72
      - 1.0
      '5':
      - 6
      - 1.0
      '6':
      - 60
      - 1.0
      '7':
      - 6
      - 1.0
      '9':
      - 33
      - 1.0
      '10':
      - 27
      - 1.0
      '12':
      - 33
      - 1.0
      '14':
      - 33
      - 1.0
      '15':
      - 27
      - 1.0
      '16':
      - 27
      - 1.0
      '18':
      - 8
      - 1.0
      '19':
      - 74
      - 1.0
      '20':
      - 74
      - 1.0
      '22':
      - 74
      - 1.0
      '23':
      - 72
      - 1.0
      '24':
      - 2
      - 1.0
      '25':
      - 70
      - 1.0
      '26':
      - 62
      - 1.0
      '27':
      - 38
      - 1.0
      '28':
      - 27
      - 1.0
      '29':
      - 8
      - 1.0
      '30':
      - 3
      - 1.0
      '31':
      - 4
      - 1.0
      '32':
      - 38
      - 1.0
      '33':
      - 27
      - 1.0
      '34':
      - 4
      - 1.0
      '35':
      - 4
      - 1.0
      '36':
      - 3
      - 1.0
      '38':
      - 4
      - 1.0
      '39':
      - 3
      - 1.0
      '40':
      - 3
      - 1.0
      '41':
      - 3
      - 1.0
      '42':
      - 3
      - 1.0
      '44':
      - 3
      - 1.0
      '45':
      - 3
      - 1.0
      '46':
      - 3
      - 1.0
      '47':
      - 3
      - 1.0
      '49':
      - 3
      - 1.0
      '50':
      - 3
      - 1.0
      '51':
      - 37
      - 1.0
      '52':
      - 20
      - 1.0
      '53':
      - 17
      - 1.0
      '54':
      - 20
      - 1.0
      '55':
      - 20
      - 1.0
      '56':
      - 60
      - 1.0
      '57':
      - 28
      - 1.0
      '58':
      - 28
      - 1.0
      '59':
      - 30
      - 1.0
      '60':
      - 42
      - 1.0
      '61':
      - 60
      - 1.0
      '62':
      - 28
      - 1.0
      '63':
      - 28
      - 1.0
      '64':
      - 30
      - 1.0
      '65':
      - 42
      - 1.0
      '66':
      - 38
      - 1.0
      '67':
      - 22
      - 1.0
      '68':
      - 38
      - 1.0
      '69':
      - 2
      - 1.0
      '70':
      - 25
      - 1.0
      '71':
      - 2
      - 1.0
      '72':
      - 12
      - 1.0
      '73':
      - 11
      - 1.0
      '74':
      - 16
      - 1.0
      '75':
      - 12
      - 1.0
      '76':
      - 11
      - 1.0
      '78':
      - 11
      - 1.0
      '79':
      - 33
      - 1.0
      '80':
      - 33
      - 1.0
      '81':
      - 18
      - 1.0
      '82':
      - 15
      - 1.0
      '83':
      - 18
      - 1.0
      '84':
      - 22
      - 1.0
      '85':
      - 11
      - 1.0
      '86':
      - 7
      - 1.0
      '87':
      - 22
      - 1.0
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
parameters:
  today:
    value: '2025-02-25'
    means: the current date
  most_refuel:
    value: 2
    means: the most GB of data that may be refueled
  best_network_mode:
    value: 4g_5g_preferred
    means: the network mode that allows the fastest connection
  messaging_app:
    value: messaging
    means: the app that sends MMS
  mms_permissions:
    value:
    - sms
    - storage
    means: the permissions that MMS needs
terms:
  ticket_phone:
    means: the first ten-digit phone number in the ticket, written in groups of three, three and four with hyphens
    is: '"-".join(find_all(r"(\d{3})\)?[-. ]?(\d{3})[-. ]?(\d{4})", task)[0])'
  ticket_is_about_mms:
    means: the ticket mentions MMS, or picture, photo, video or multimedia messages
    is: find(r"(?i)\bmms\b|(?:picture|photo|video|multimedia) messag", task) != ""
  ticket_is_about_data:
    means: the ticket mentions mobile data, cellular data, the internet or a speed test
    is: find("(?i)(?:mobile|cellular) data|internet|speed test", task) != ""
  user_is_abroad:
    means: the ticket says abroad, overseas or outside the country
    is: find("(?i)abroad|overseas|outside (?:of )?the country", task) != ""
  payment_is_mentioned:
    means: a sentence of the ticket speaks of permission, authorization or consent, and then of paying
    is: find("(?i)(?:permission|authori[sz]|consent)[^.]*pay", task) != ""
  payment_is_refused:
    means: a sentence of the ticket has no, not, never, without, refuse or denied, and then permission, authorization,
      consent or pay
    is: find(r"(?i)(?:\b(?:no|not|never|without|refuse[sd]?|denied)|n't)\b[^.]*(?:permission|authori[sz]|consent|pay)",
      task) != ""
  refuel_is_refused:
    means: the ticket has not, never or refuse within the three words before refuel
    is: find(r"(?i)(?:\b(?:not|never|refuse[sd]?)|n't) (?:\w+ ){0,2}refuel", task) != ""
  refuel_amount:
    means: the GB that the ticket names after the word refuel, at most {most_refuel}, or {most_refuel} if it names
      none
    is: min(most_refuel, number(find(r"(?i)refuel[^.\d]*([\d.]+) ?GB", task), most_refuel))
  lines_likeliest_first:
    means: the customer's line IDs, with those first that end in the same digit as the ticket's phone number
    is: 'sorted(line_ids, key=lambda line: line[-1] != ticket_phone[-1])'
  latest:
    of:
    - words
    means: the newest tool result that contains these words, or empty text if there is none
    is: next((str(call.result) for call in reversed(calls) if words in str(call.result)), "")
  was_tried:
    of:
    - tool
    means: this tool has already been called for this ticket
    is: any(call.tool == tool for call in calls)
  network_shows:
    of:
    - words
    means: the network status check showed these words
    is: words in latest("Cellular Connection:")
  status_bar:
    means: the newest status bar, which is also printed after every change to the phone, or empty text if none has
      been seen
    is: latest("Status Bar:")
  phone_display:
    means: the newest status bar or, if none has been seen, the network status
    is: status_bar or latest("Cellular Connection:")
  phone_has_signal:
    means: the phone display shows a poor, fair, good or excellent signal
    is: find("(?i)poor|fair|good|excellent", phone_display) != ""
  network_is_too_old:
    means: the phone display shows 2G, or it shows 3G and the ticket is not about MMS
    is: '"2G" in phone_display or ("3G" in phone_display and not ticket_is_about_mms)'
  sim_is_locked:
    means: the result says that the SIM is locked
    is: '"locked" in result.lower()'
  line_is_suspended:
    means: the line's status is Suspended
    is: line.status == "Suspended"
  contract_has_ended:
    means: the line's contract end date is before {today}
    is: default(line.contract_end_date, today) < today
  overdue_bills:
    means: the bill_id of each bill just listed whose status is Overdue
    is: '[bill.bill_id for bill in from_json(result) if bill.status == "Overdue"]'
  bill_is_paid:
    of:
    - id
    means: among the bills just listed, the one with this bill_id has the status Paid
    is: any(bill.bill_id == id and bill.status == "Paid" for bill in from_json(result))
  data_is_used_up:
    means: the data used has reached the plan's limit plus the data already refueled
    is: float(data_used_gb) >= float(data_limit_gb) + float(data_refueling_gb)
  apn_is_wrong:
    means: the APN settings say broken, incorrect or not set
    is: find("(?i)broken|incorrect|not set", result) != ""
  missing_permissions:
    means: those of {mms_permissions} that the result does not list
    is: '[name for name in mms_permissions if name not in result.lower()]'
procedures:
  find_line:
    description: Identify the customer, and the line that has the ticket's phone number.
    outputs:
    - customer
    - line
    nodes:
    - id: Start
      type: STATE
    - id: find_customer
      description: Look the customer up by phone number.
      action: get_customer_by_phone(phone_number=ticket_phone)
      set:
        customer: customer_id
        unread_lines: lines_likeliest_first
    - id: read_line
      description: Read the next unread line.
      action: get_details_by_id(id=unread_lines[0])
      set:
        line: from_json(result)
        unread_lines: unread_lines[1:]
    - id: End
      type: STATE
    edges:
    - source: Start
      target: find_customer
    - source: find_customer
      target: read_line
    - source: read_line
      target: read_line
      when: line.phone_number != ticket_phone and len(unread_lines) > 0
      pitfalls: The first line on the account need not be the ticket's. Compare the phone numbers.
    - source: read_line
      target: End
      when: ALWAYS
  restore_signal:
    description: Remove the causes of lost service one by one, until there is a signal or nothing more can be done.
    inputs:
    - customer
    - line
    nodes:
    - id: Start
      type: STATE
    - id: read_network
      description: Read the phone's network status.
      action: check_network_status()
    - id: choose_remedy
      type: STATE
      description: Take the first remedy that applies. Each is tried only once.
    - id: leave_airplane_mode
      description: Turn airplane mode off.
      action: toggle_airplane_mode()
    - id: reseat_sim
      description: Reseat the missing SIM card.
      action: reseat_sim_card()
    - id: read_sim
      description: See whether the reseated SIM is locked.
      action: check_sim_status()
    - id: reactivate
      description: Lift the suspension if that is allowed.
      run: lift_suspension(customer=customer, line=line)
    - id: mend_apn
      description: Mend the APN settings.
      run: repair_apn()
    - id: End
      type: STATE
    edges:
    - source: Start
      target: read_network
    - source: read_network
      target: End
      when: sim_is_locked
      guidance: Only a human agent may deal with a locked SIM.
    - source: read_network
      target: choose_remedy
      when: ALWAYS
    - source: choose_remedy
      target: End
      when: phone_has_signal
    - source: choose_remedy
      target: leave_airplane_mode
      when: 'network_shows("Airplane Mode: ON") and not was_tried("toggle_airplane_mode")'
    - source: choose_remedy
      target: reseat_sim
      when: network_shows("missing") and not was_tried("reseat_sim_card")
    - source: choose_remedy
      target: read_sim
      when: was_tried("reseat_sim_card") and not was_tried("check_sim_status")
      pitfalls: A SIM that was missing can turn out to be locked once it is reseated.
    - source: choose_remedy
      target: reactivate
      when: line_is_suspended and not was_tried("resume_line")
    - source: choose_remedy
      target: mend_apn
      when: ALWAYS
    - source: leave_airplane_mode
      target: choose_remedy
    - source: reseat_sim
      target: choose_remedy
    - source: read_sim
      target: End
      when: sim_is_locked
      guidance: Only a human agent may deal with a locked SIM.
    - source: read_sim
      target: choose_remedy
      when: ALWAYS
    - source: reactivate
      target: choose_remedy
      when: was_tried("resume_line")
    - source: reactivate
      target: End
      when: ALWAYS
    - source: mend_apn
      target: End
  lift_suspension:
    description: Pay every overdue bill, if the ticket permits it, and then resume the line.
    inputs:
    - customer
    - line
    nodes:
    - id: Start
      type: STATE
    - id: read_bills
      description: List the customer's bills and amounts due.
      action: get_bills_for_customer(customer_id=customer)
      set:
        bills_to_pay: overdue_bills
    - id: choose_bill
      type: STATE
      description: See whether a bill is still overdue and may be paid.
    - id: request_payment
      description: Request payment of the first overdue bill.
      action: send_payment_request(customer_id=customer, bill_id=bills_to_pay[0])
      set:
        requested_bill: bills_to_pay[0]
    - id: read_request
      description: Check the payment request.
      action: check_payment_request()
    - id: pay
      description: Accept the payment request.
      action: make_payment()
    - id: confirm_payment
      description: List the bills again to see that this one is paid.
      action: get_bills_for_customer(customer_id=customer)
      set:
        bills_to_pay: overdue_bills
    - id: resume
      description: Resume the line.
      action: resume_line(customer_id=customer, line_id=line.line_id)
    - id: reboot
      description: Reboot the phone so that service returns.
      action: reboot_device()
    - id: End
      type: STATE
    edges:
    - source: Start
      target: read_bills
    - source: read_bills
      target: choose_bill
    - source: choose_bill
      target: resume
      when: len(bills_to_pay) == 0
    - source: choose_bill
      target: request_payment
      when: payment_is_mentioned and not payment_is_refused
    - source: choose_bill
      target: End
      when: ALWAYS
      guidance: Without permission to pay the line stays suspended.
    - source: request_payment
      target: read_request
    - source: read_request
      target: pay
    - source: pay
      target: confirm_payment
    - source: confirm_payment
      target: choose_bill
      when: bill_is_paid(requested_bill)
    - source: confirm_payment
      target: End
      when: ALWAYS
    - source: resume
      target: reboot
    - source: reboot
      target: End
  repair_apn:
    description: Reset the APN settings if they are wrong.
    nodes:
    - id: Start
      type: STATE
    - id: read_apn
      description: Read the APN name and MMSC URL.
      action: check_apn_settings()
    - id: reset_apn
      description: Reset the APN settings.
      action: reset_apn_settings()
    - id: reboot
      description: Reboot the phone so that the reset takes effect.
      action: reboot_device()
    - id: End
      type: STATE
    edges:
    - source: Start
      target: read_apn
    - source: read_apn
      target: reset_apn
      when: apn_is_wrong
    - source: read_apn
      target: End
      when: ALWAYS
    - source: reset_apn
      target: reboot
    - source: reboot
      target: End
  restore_data:
    description: Give the phone a working data connection, which both the internet and MMS need.
    inputs:
    - customer
    - line
    nodes:
    - id: Start
      type: STATE
    - id: choose_remedy
      type: STATE
      description: Take the first remedy that applies. Each is tried only once.
    - id: turn_data_on
      description: Turn mobile data on.
      action: toggle_data()
    - id: turn_phone_roaming_on
      description: Turn data roaming on in the phone.
      action: toggle_roaming()
    - id: enable_line_roaming
      description: Enable roaming on the line at no cost.
      action: enable_roaming(customer_id=customer, line_id=line.line_id)
    - id: set_network_mode
      description: Set the network mode to {best_network_mode}.
      action: set_network_mode_preference(mode=best_network_mode)
    - id: read_usage
      description: Read the line's data usage and limit.
      action: get_data_usage(customer_id=customer, line_id=line.line_id)
    - id: refuel
      description: Refuel the line.
      action: refuel_data(customer_id=customer, line_id=line.line_id, gb_amount=refuel_amount)
    - id: End
      type: STATE
    edges:
    - source: Start
      target: choose_remedy
    - source: choose_remedy
      target: turn_data_on
      when: 'network_shows("Mobile Data Enabled: No") and not was_tried("toggle_data")'
    - source: choose_remedy
      target: turn_phone_roaming_on
      when: 'user_is_abroad and network_shows("Data Roaming Enabled: No") and not was_tried("toggle_roaming")'
    - source: choose_remedy
      target: enable_line_roaming
      when: user_is_abroad and not line.roaming_enabled and not was_tried("enable_roaming")
      pitfalls: Roaming must be on both in the phone and on the line.
    - source: choose_remedy
      target: set_network_mode
      when: network_is_too_old and not was_tried("set_network_mode_preference")
    - source: choose_remedy
      target: read_usage
      when: ALWAYS
    - source: turn_data_on
      target: choose_remedy
    - source: turn_phone_roaming_on
      target: choose_remedy
    - source: enable_line_roaming
      target: choose_remedy
    - source: set_network_mode
      target: choose_remedy
    - source: read_usage
      target: refuel
      when: data_is_used_up and not refuel_is_refused
      pitfalls: Used-up data blocks MMS too even though such tickets do not mention data.
    - source: read_usage
      target: End
      when: ALWAYS
    - source: refuel
      target: End
  restore_speed:
    description: Remove what slows mobile data down.
    nodes:
    - id: Start
      type: STATE
    - id: choose_remedy
      type: STATE
      description: Take the first remedy that the status bar calls for. Each is tried only once.
    - id: read_status_bar
      description: Read the status bar.
      action: check_status_bar()
    - id: turn_data_saver_off
      description: Turn Data Saver off because it limits the connection's speed.
      action: toggle_data_saver_mode()
    - id: read_vpn
      description: Read the VPN's performance.
      action: check_vpn_status()
    - id: drop_vpn
      description: Disconnect the slow VPN.
      action: disconnect_vpn()
    - id: End
      type: STATE
    edges:
    - source: Start
      target: read_status_bar
      when: status_bar == ""
    - source: Start
      target: choose_remedy
      when: ALWAYS
    - source: read_status_bar
      target: choose_remedy
    - source: choose_remedy
      target: turn_data_saver_off
      when: '"Data Saver" in status_bar and not was_tried("toggle_data_saver_mode")'
    - source: choose_remedy
      target: read_vpn
      when: '"VPN Connected" in status_bar'
    - source: choose_remedy
      target: End
      when: ALWAYS
    - source: turn_data_saver_off
      target: choose_remedy
    - source: read_vpn
      target: drop_vpn
      when: '"poor" in result.lower()'
    - source: read_vpn
      target: End
      when: ALWAYS
    - source: drop_vpn
      target: End
  restore_mms:
    description: Mend the settings that block MMS.
    nodes:
    - id: Start
      type: STATE
    - id: mend_apn
      description: Mend the APN settings.
      run: repair_apn()
    - id: read_wifi_calling
      description: See whether Wi-Fi Calling is on.
      action: check_wifi_calling_status()
    - id: turn_wifi_calling_off
      description: Turn Wi-Fi Calling off.
      action: toggle_wifi_calling()
    - id: read_permissions
      description: Read the messaging app's permissions.
      action: check_app_permissions(app_name=messaging_app)
      set:
        permissions_to_grant: missing_permissions
    - id: grant
      description: Grant the next missing permission.
      action: grant_app_permission(app_name=messaging_app, permission=permissions_to_grant[0])
      set:
        permissions_to_grant: permissions_to_grant[1:]
    - id: End
      type: STATE
    edges:
    - source: Start
      target: mend_apn
    - source: mend_apn
      target: read_wifi_calling
    - source: read_wifi_calling
      target: turn_wifi_calling_off
      when: '"ON" in result'
    - source: read_wifi_calling
      target: read_permissions
      when: ALWAYS
    - source: turn_wifi_calling_off
      target: read_permissions
    - source: read_permissions
      target: grant
      when: len(permissions_to_grant) > 0
    - source: read_permissions
      target: End
      when: ALWAYS
    - source: grant
      target: grant
      when: len(permissions_to_grant) > 0
    - source: grant
      target: End
      when: ALWAYS
nodes:
- id: Start
  type: STATE
- id: identify
  description: Identify the customer and the line.
  run: find_line()
- id: mend_signal
  description: Make sure that the phone has service.
  run: restore_signal(customer=customer, line=line)
- id: mend_data
  description: Make sure that mobile data works.
  run: restore_data(customer=customer, line=line)
- id: mend_mms
  description: Mend the MMS settings.
  run: restore_mms()
- id: test_mms
  description: Test whether an MMS can be sent.
  action: can_send_mms()
- id: mend_speed
  description: Mend the data speed.
  run: restore_speed()
- id: test_speed
  description: Test whether the speed is excellent.
  action: run_speed_test()
- id: transfer
  description: Hand the ticket to a human agent with the last finding.
  action: 'transfer_to_human_agents(summary=f"Not solvable with the permitted actions. Ticket: {task} Last finding:
    {result}")'
- id: End
  type: STATE
edges:
- source: Start
  target: identify
- source: identify
  target: transfer
  when: line.phone_number != ticket_phone
  guidance: Never work on a line with another number.
- source: identify
  target: transfer
  when: line_is_suspended and contract_has_ended
  guidance: This suspension may not be lifted even if all bills are paid.
- source: identify
  target: mend_signal
  when: ALWAYS
- source: identify
  target: transfer
  on_error: true
- source: mend_signal
  target: transfer
  when: not phone_has_signal
- source: mend_signal
  target: mend_data
  when: ticket_is_about_mms or ticket_is_about_data
- source: mend_signal
  target: End
  when: ALWAYS
- source: mend_signal
  target: transfer
  on_error: true
- source: mend_data
  target: mend_mms
  when: ticket_is_about_mms
- source: mend_data
  target: mend_speed
  when: ALWAYS
- source: mend_data
  target: transfer
  on_error: true
- source: mend_mms
  target: test_mms
- source: test_mms
  target: transfer
  when: '"cannot" in result'
- source: test_mms
  target: End
  when: ALWAYS
- source: mend_speed
  target: test_speed
- source: test_speed
  target: End
  when: '"excellent" in result.lower()'
- source: test_speed
  target: transfer
  when: ALWAYS
- source: transfer
  target: End

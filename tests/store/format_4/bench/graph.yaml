format: 1
name: task
description: Help with parcels.
origin:
  environment: task
  model: scripted
  refiner: model
  seed: 0
  rounds: 1
  refiner_model: scripted
  refiner_replies: 1
  seen: 9AgeFBEn IOzya7eN IzegA_VK KPbbvzrC aomDtt0j dH3XObTg l6jiIWxj tjjmrAZD
nodes:
- id: Start
  type: STATE
- id: End
  type: STATE
- id: track
- id: resend
- id: apologise
edges:
- source: Start
  target: track
- source: track
  target: resend
  when: state == "lost"
- source: track
  target: apologise
  when: state != "lost"
- source: resend
  target: End
- source: apologise
  target: End

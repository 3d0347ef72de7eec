# Written by a language model, which knew the simulator's rules.
name: cash-runway
description: Watch the market, and raise money before it is needed, but only then.
parameters:
  thin_cash: {value: 5500, means: the cash below which a worsening market calls for raising money}
  short_runway: {value: 12, means: the months of runway below which to raise money in a calm market}
  last_month: {value: 132, means: the month that the company must reach}
nodes:
  - {id: Start, type: STATE}
  - {id: check_cash, description: See how much cash there is.}
  - {id: check_market, description: See where the market is heading.}
  - {id: forecast, description: See how long the cash will last.}
  - {id: raise_funds}
  - {id: close_month}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: check_cash}
  - {source: check_cash, target: check_market}
  - source: check_market
    target: raise_funds
    relation: TRIGGERS
    when: outlook == "worsening" and cash < thin_cash and available > 0 and not pending
    guidance: A crisis is a few months off, and investors will then give next to nothing. Ask for 6500 less the cash.
    pitfalls: The forecast knows nothing of a coming crisis, so do not wait for it to look bad.
  - {source: check_market, target: forecast, when: 'outlook == "calm" and available > 0 and not pending'}
  - {source: check_market, target: close_month, when: ALWAYS}
  - source: forecast
    target: raise_funds
    relation: TRIGGERS
    when: runway_months < short_runway
    guidance: Ask for about 2500 now, since the money may take six months to come.
    pitfalls: Small requests waste the fee, and idle money costs interest.
  - source: forecast
    target: close_month
    when: ALWAYS
    pitfalls: Closing three months at once can use up most of the warning before a crisis.
  - {source: raise_funds, target: close_month}
  - {source: raise_funds, target: close_month, on_error: true}
  - {source: close_month, target: End, when: month >= last_month}
  - source: close_month
    target: close_month
    when: pending and month < last_month
    pitfalls: Only one request can be pending.
  - {source: close_month, target: check_market, when: ALWAYS}

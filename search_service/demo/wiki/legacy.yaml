key: LEGACY
name: Legacy dispatch desk
description: The desktop program that dispatchers used until 2023.
status: archived
contents:
  - id: "8000"
    title: Legacy dispatch desk
    author: bob
    modified: "2023-11-30T09:00:00Z"
    storage: |
      <p>Dispatchers planned the day in this desktop program. Its manuals and rules are in this space.</p>
  - id: "8001"
    title: Taxi refunds for night dispatchers
    parent: "8000"
    author: bob
    modified: "2022-04-12T11:30:00Z"
    storage: |
      <p>A dispatcher whose shift ends after 23:00 may take a taxi home. Fares of up to 900 roubles are refunded against a receipt.</p>
  - id: "8002"
    title: Faxing waybills
    parent: "8000"
    author: anna
    modified: "2021-09-06T08:15:00Z"
    storage: |
      <p>Fax each waybill to the depot by 06:30, and keep the confirmation slip for a month.</p>

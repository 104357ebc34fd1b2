key: PILOT
name: Parcel locker pilot
description: A project that is under way. Its dates are counted back from today.
contents:
  - id: "8100"
    title: Parcel locker pilot
    author: anna
    days_ago: 40
    storage: |
      <p>We are trying parcel lockers in four districts. <ac:link><ri:user ri:userkey="anna" /></ac:link> leads the pilot.</p>
  - id: "8101"
    title: Locker launch plan
    parent: "8100"
    labels: [lockers]
    author: bob
    days_ago: 1
    version: 3
    message: The supplier is two weeks late
    earlier:
      - number: 2
        days_ago: 5
        author: anna
        message: Add the harbour
        had: {week 14: week 12, 36 lockers: 48 lockers}
      - number: 1
        days_ago: 30
        had: {"<li>Harbour</li>": ""}
    storage: |
      <h2>Launch</h2>
      <p>The first 36 lockers open in week 14. <ac:link><ri:user ri:userkey="alice" /></ac:link> signs off each location.</p>
      <h2>Districts</h2>
      <ul><li>Old Town</li><li>Riverside</li><li>Campus</li><li>Harbour</li></ul>
    comments:
      - id: "8191"
        author: anna
        days_ago: 0.5
        storage: <p><ac:link><ri:user ri:userkey="bob" /></ac:link>, does the harbour have electricity yet?</p>
  - id: "8102"
    title: Locker survey
    parent: "8100"
    labels: [lockers]
    author: anna
    days_ago: 3
    storage: |
      <p>We asked residents whether they would collect a parcel from a locker. The chart has the answers by district.</p>
      <p><ac:image><ri:attachment ri:filename="locker-survey.png" /></ac:image></p>
    attachments:
      - id: "8181"
        file: locker-survey.png
        media_type: image/png
  - id: "8103"
    type: whiteboard
    title: Locker ideas
    parent: "8100"
    author: bob
    days_ago: 20
  - id: "8104"
    title: Refrigerated lockers
    parent: "8103"
    author: bob
    days_ago: 18
    storage: |
      <p>A chilled compartment would let grocers use the lockers too. <ac:link><ri:user ri:userkey="anna" /></ac:link> is asking two suppliers for a price.</p>

key: "~jdoe"
name: Personal space of jdoe
type: personal
restricted: false
public: false
contents:
  - id: "7000"
    title: About this space
    author: bob
    modified: "2025-04-14T07:20:00Z"
    version: 2
    storage: |
      <p>Working notes from the solutions analyst's desk. I visit depots, watch how dispatchers and drivers use the product, and bring what I learn back to the teams.</p>
      <h2>Working with me</h2>
      <p>I am usually on site on Tuesdays and Wednesdays and answer messages in the evening. If you would like to come along on a visit, tell me a week ahead and bring warm shoes; loading bays are cold even in May.</p>
      <h2>Notes</h2>
      <p>Nothing here is a decision or a promise to a customer. Ideas that survive a second visit move to the backlog. The latest write-up is <ac:link><ri:page ri:content-title="Field notes from a night shift" /></ac:link>.</p>
  - id: "7001"
    title: Field notes from a night shift
    parent: "7000"
    labels: [research, notes]
    author: bob
    modified: "2025-04-22T08:37:00Z"
    version: 3
    storage: |
      <p>I spent a night at a cross-dock terminal on <time datetime="2025-04-16" />, from the first inbound truck to the last van leaving.</p>
      <h2>What I saw</h2>
      <p>Loaders wear thick gloves and cannot hit the small confirmation button, so one of them presses it with a pen for everybody. The scanner's beep is lost in the noise of the conveyor. The dispatcher keeps a paper list of vans with a tail lift because our filter is three clicks deep.</p>
      <h2>Ideas to try</h2>
      <ac:task-list>
      <ac:task><ac:task-id>1</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Vibrate and flash the whole screen after a successful scan</ac:task-body></ac:task>
      <ac:task><ac:task-id>2</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Let the hardware trigger confirm a pallet</ac:task-body></ac:task>
      <ac:task><ac:task-id>3</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Show the tail lift icon in the vehicle list</ac:task-body></ac:task>
      </ac:task-list>
      <p>Ask <ac:link><ri:user ri:userkey="alice" /></ac:link> whether the rugged handhelds allow us to control vibration.</p>

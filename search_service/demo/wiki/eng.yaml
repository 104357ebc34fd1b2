key: ENG
name: Engineering
type: global
restricted: false
public: false
contents:
  - id: "3000"
    title: Engineering home
    author: alice
    modified: "2026-02-16T07:00:00Z"
    version: 12
    storage: |
      <ac:layout><ac:layout-section ac:type="two_equal"><ac:layout-cell>
      <h2>What we build</h2>
      <p>Putevik plans delivery routes and tracks shipments for carriers. Four teams work on it: Routing, Tracking, Billing and Platform. This space holds their designs, conventions and decisions. Instructions for running production live in <ac:link><ri:page ri:space-key="OPS" ri:content-title="Operations home" /></ac:link>.</p>
      <p>If a page is wrong, correct it. If you are unsure, leave a comment for its last editor.</p>
      </ac:layout-cell><ac:layout-cell>
      <h2>Start here</h2>
      <ul>
      <li><ac:link><ri:page ri:content-title="Local development setup" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Platform overview" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Code review guidelines" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Build &amp; release process" /></ac:link></li>
      </ul>
      <ac:structured-macro ac:name="panel" ac:schema-version="1"><ac:parameter ac:name="title">Design clinic</ac:parameter><ac:rich-text-body><p>Bring a sketch or a question on Thursdays at 14:00. No slides are needed, and anyone may listen.</p></ac:rich-text-body></ac:structured-macro>
      </ac:layout-cell></ac:layout-section></ac:layout>
  - id: "3001"
    type: folder
    title: Architecture
    parent: "3000"
    author: alice
    modified: "2024-05-06T08:17:00Z"
    version: 1
  - id: "3002"
    type: folder
    title: Decision records
    parent: "3001"
    author: alice
    modified: "2024-05-07T09:34:00Z"
    version: 1
  - id: "3003"
    title: Platform overview
    parent: "3001"
    labels: [architecture, onboarding]
    author: alice
    modified: "2026-03-11T10:51:00Z"
    version: 14
    storage: |
      <ac:structured-macro ac:name="toc" ac:schema-version="1"></ac:structured-macro>
      <p>This page follows an order from the moment a customer submits it to the moment it appears on an invoice. Read it before proposing a new service: most features fit into one that we already run.</p>
      <p><ac:image ac:alt="Orders flow to Routing, then Tracking, then Billing"><ri:attachment ri:filename="shipment-flow.png" /></ac:image></p>
      <h2>Services</h2>
      <table><tbody>
      <tr><th>Team</th><th>Service</th><th>Responsibilities</th></tr>
      <tr><td rowspan="2">Platform</td><td>Edge</td><td><ul><li>authenticates callers</li><li>enforces quotas</li></ul></td></tr>
      <tr><td>Orders</td><td><ul><li>validates addresses</li><li>stores delivery windows</li></ul></td></tr>
      <tr><td>Routing</td><td>Planner</td><td><ul><li>assigns stops to vehicles</li><li>estimates arrival times</li></ul></td></tr>
      <tr><td>Tracking</td><td>Tracker</td><td><ul><li>receives positions</li><li>notifies recipients</li></ul></td></tr>
      <tr><td>Billing</td><td>Ledger</td><td><ul><li>applies tariffs</li><li>issues invoices</li></ul></td></tr>
      </tbody></table>
      <p>Each service owns its database. No service reads another one's tables, even for a report. When you need somebody else's data, call their API or subscribe to their events and keep a copy of the fields that you use.</p>
      <h2>The life of an order</h2>
      <h3>Intake</h3>
      <p>Large customers send orders through the public API, while smaller ones upload a spreadsheet each evening. Both paths end in the same validation. We geocode the address, check the weight against the fleet and reject delivery windows that have already passed. An address that matches several buildings goes to a dispatcher for a decision; guessing would send a driver to the wrong side of town.</p>
      <h3>Planning</h3>
      <p>Each depot has a cut-off time, usually six in the evening. At cut-off the Planner takes a snapshot of open orders, vehicles and driver shifts and builds the next day's routes. The dispatcher may move stops by hand before publishing. Orders that arrive later are inserted into existing routes when there is room, and otherwise wait for the following day.</p>
      <h3>Delivery</h3>
      <p>The driver's phone downloads the whole route before leaving the depot. It reports its position every fifteen seconds while moving and every two minutes while parked. The Tracker compares progress with the plan and recalculates arrival times. Recipients get a message when the van is three stops away, and another if the estimate slips by more than twenty minutes.</p>
      <h3>Invoicing</h3>
      <p>A signature or a photograph closes the stop. The Ledger prices it with the tariff that was in force when the order was accepted, adds waiting time and writes an entry that can never be edited. Mistakes are corrected with a second, reversing entry, so that every invoice can be rebuilt exactly as the customer first saw it.</p>
      <h2>Events</h2>
      <p>Services announce changes through Kafka. Messages are partitioned by shipment, which preserves their sequence for one shipment but promises nothing across shipments. Delivery is <ac:inline-comment-marker ac:ref="3901">at least once</ac:inline-comment-marker>, so every consumer must recognise a message that it has already handled. Topics keep seven days of history.</p>
      <p>A message that fails five times moves to a dead-letter topic and raises a ticket for the owning team. Adding an optional field is always allowed. Removing a field or changing its meaning needs a new topic version, and both versions are published until the last consumer has moved.</p>
      <h2>Tenant isolation</h2>
      <p>All customers share the same services. Every row carries a tenant identifier, and row-level security in PostgreSQL applies it to each query. The identifier comes from the verified token and never from a request body. Background jobs handle one tenant at a time, and cache keys begin with the tenant for the same reason.</p>
      <p>Support staff can view a customer's account only after that customer's administrator grants access. The grant expires after a day, and every screen opened under it is written to the audit trail.</p>
      <h2>When something fails</h2>
      <p>Vans keep moving when we are down, so the design favours letting drivers carry on. Phones queue their updates and send them later. If the traffic provider is unavailable, the Planner uses historical speeds for that weekday and marks the plan as approximate. If the Ledger stops, events simply accumulate until it returns.</p>
      <p>Intake is the exception: we never acknowledge an order before it has been stored in two data centres. A customer can retry a refused request, but has no way of noticing an accepted one that we lost.</p>
      <h2>Capacity and retention</h2>
      <p>An ordinary weekday brings about four hundred thousand orders. The last week of December brings three times as many, and we rehearse that load every October. Planning is the most expensive step because most depots close within the same hour; extra workers start shortly before it and stop at midnight.</p>
      <p>Raw vehicle positions are kept for ninety days, then reduced to one summary for each trip. Proof of delivery is kept for three years. Recipients' names and phone numbers are erased after twelve months unless a dispute is still open.</p>
      <p><ac:structured-macro ac:name="view-file" ac:schema-version="1"><ac:parameter ac:name="name"><ri:attachment ri:filename="platform-tour.pptx" /></ac:parameter></ac:structured-macro></p>
    attachments:
      - id: "3801"
        file: shipment-flow.png
        media_type: image/png
      - id: "3802"
        file: platform-tour.pptx
        media_type: application/vnd.openxmlformats-officedocument.presentationml.presentation
    comments:
      - id: "3901"
        author: bob
        modified: "2026-03-12T08:17:00Z"
        storage: <p>How long does a consumer have to remember the messages it has seen?</p>
        anchor: at least once
        resolved: false
        replies:
          - id: "3902"
            author: alice
            modified: "2026-03-13T09:34:00Z"
            storage: '<p>Eight days: the history of the topic plus one day of slack for a replay.</p>'
  - id: "3004"
    title: 'ADR 1: PostgreSQL for shipment data'
    parent: "3002"
    labels: [adr, database]
    author: alice
    modified: "2024-06-18T11:08:00Z"
    version: 3
    storage: |
      <p><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Accepted</ac:parameter></ac:structured-macro> on <time datetime="2024-06-18" /></p>
      <h2>Context</h2>
      <p>Shipments were split between a document store and the old billing database. Keeping the two consistent took a nightly repair job, and dispatchers sometimes saw a parcel on two routes at once.</p>
      <h2>Options</h2>
      <table><tbody>
      <tr><th>Option</th><th>Transactions across tables</th><th>Geographic queries</th><th>Known to the team</th></tr>
      <tr><td>PostgreSQL with PostGIS</td><td><ac:emoticon ac:name="tick" /></td><td><ac:emoticon ac:name="tick" /></td><td><ac:emoticon ac:name="tick" /></td></tr>
      <tr><td>Current document store</td><td><ac:emoticon ac:name="cross" /></td><td><ac:emoticon ac:name="tick" /></td><td><ac:emoticon ac:name="tick" /></td></tr>
      <tr><td>Distributed SQL database</td><td><ac:emoticon ac:name="tick" /></td><td><ac:emoticon ac:name="cross" /></td><td><ac:emoticon ac:name="cross" /></td></tr>
      </tbody></table>
      <h2>Decision</h2>
      <p>New services keep their data in PostgreSQL. Large tables are partitioned by month, and attributes that differ between customers go in a JSON column.</p>
      <h2>Consequences</h2>
      <p>Writes are limited by one primary server. We expect that to be enough for five years and will reopen this decision if sustained load passes sixty percent. Billing stays on its current database for now.</p>
  - id: "3005"
    title: 'ADR 2: Transactional outbox'
    parent: "3002"
    labels: [adr, messaging]
    author: bob
    modified: "2025-02-25T12:25:00Z"
    version: 2
    storage: |
      <p><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Accepted</ac:parameter></ac:structured-macro> on <time datetime="2025-02-25" /></p>
      <h2>Context</h2>
      <p>A service used to commit a change and then publish an event. When it crashed between the two steps, the event was lost. In January this left 212 completed deliveries without an invoice.</p>
      <h2>Decision</h2>
      <p>Write the event to an outbox table in the same transaction as the change. A relay reads that table, publishes each row and marks it as sent. Application code no longer talks to the broker directly.</p>
      <h2>Consequences</h2>
      <p>Events arrive about 200 milliseconds later than before. The relay may publish a row twice after a restart, so consumers have to be idempotent. Sent rows are deleted after three days, and an alert fires when the oldest unsent row is more than a minute old.</p>
  - id: "3006"
    title: Shipment state machine
    parent: "3001"
    labels: [architecture, tracking]
    author: bob
    modified: "2025-10-21T13:42:00Z"
    version: 4
    storage: |
      <h2>Notation</h2>
      <p>On this page <code>a -&gt; b</code> means that a shipment may move from state a to state b. Any transition that is not listed is refused with a conflict response.</p>
      <ac:structured-macro ac:name="noformat" ac:schema-version="1"><ac:plain-text-body><![CDATA[created    -> planned
      planned    -> loaded
      loaded     -> in_transit
      in_transit -> delivered
      in_transit -> failed
      failed     -> planned
      failed     -> returned]]></ac:plain-text-body></ac:structured-macro>
      <h2>Failed attempts</h2>
      <p>The driver must choose a reason, such as a closed gate or an absent recipient. After the third failed attempt the parcel goes back to the sender.</p>
      <h2>Late updates</h2>
      <p>Phones that were offline may report steps out of sequence. The Tracker holds an early update for ten minutes while it waits for the missing one. After that it asks a dispatcher to resolve the gap. Delivered and returned are final states.</p>
  - id: "3007"
    title: HTTP client conventions
    parent: "3000"
    labels: [conventions, python]
    author: bob
    modified: "2026-01-27T14:59:00Z"
    version: 6
    storage: |
      <h2>Always set a time limit</h2>
      <p>A call without a limit can hold a worker for ever when a carrier's server stops answering. Pass <code>timeout=30</code> for partner APIs, and use five seconds between our own services.</p>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">python</ac:parameter><ac:plain-text-body><![CDATA[def fetch_label(session, parcel_id):
          response = session.get(
              f"https://carrier.example.org/labels/{parcel_id}",
              timeout=30,
          )
          response.raise_for_status()
          return response.content]]></ac:plain-text-body></ac:structured-macro>
      <h2>Retries</h2>
      <p>Retry <ac:inline-comment-marker ac:ref="3903">at most three times</ac:inline-comment-marker>, doubling the pause and adding random jitter. Honour the <code>Retry-After</code> header when the server sends one. Other client errors mean that the request is wrong, and repeating it will not help.</p>
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:parameter ac:name="title">Never repeat a booking blindly</ac:parameter><ac:rich-text-body><p>A request that timed out may still have succeeded. Send an idempotency key with every POST, or the carrier may dispatch two trucks for one load.</p></ac:rich-text-body></ac:structured-macro>
    comments:
      - id: "3903"
        author: alice
        modified: "2026-01-28T10:51:00Z"
        storage: <p>Does that count the first attempt?</p>
        anchor: at most three times
        resolved: true
        replies:
          - id: "3904"
            author: bob
            modified: "2026-01-29T11:08:00Z"
            storage: <p>No. One attempt and three retries, so four requests in the worst case.</p>
  - id: "3008"
    title: Database connection pooling
    parent: "3000"
    labels: [database, conventions]
    author: alice
    modified: "2025-08-12T15:16:00Z"
    version: 5
    message: Smaller pools after the July outage
    earlier:
      - number: 4
        when: "2025-05-20T09:40:00Z"
        author: bob
        message: Say where to look when no connection is free
        had: {<td>20</td>: <td>50</td>, below 300: below 500}
      - number: 3
        when: "2025-02-11T13:05:00Z"
        author: anna
        message: Wait longer for a connection
        had:
          <h2>When the pool is exhausted</h2>: ""
          <p>Look for a transaction that stays open during a network call. That has been the cause in nearly every case so far. Fetch remote data first, then open the transaction and commit promptly.</p>: ""
      - number: 2
        when: "2024-10-03T08:12:00Z"
        had: {<td>2000</td>: <td>500</td>}
      - number: 1
        when: "2024-10-02T14:30:00Z"
        title: Connection pools
        message: First draft
        had: {", including those that overlap during a rollout": ""}
    storage: |
      <p>Every process keeps a small pool of open connections. A larger pool rarely makes a service faster; it usually just moves the queue into the database, where it is harder to see.</p>
      <h2>Settings</h2>
      <table><tbody>
      <tr><th>Setting</th><th>Default</th><th>Meaning</th></tr>
      <tr><td><code>max_pool_size</code></td><td>20</td><td>Most connections that one process may open</td></tr>
      <tr><td><code>min_idle</code></td><td>2</td><td>Connections kept ready during quiet hours</td></tr>
      <tr><td><code>acquire_wait_ms</code></td><td>2000</td><td>How long a request waits for a free connection</td></tr>
      </tbody></table>
      <h2>Choosing a size</h2>
      <p>Multiply <code>max_pool_size</code> by the number of replicas, including those that overlap during a rollout. The result must stay below 300 for each database.</p>
      <h2>When the pool is exhausted</h2>
      <p>Look for a transaction that stays open during a network call. That has been the cause in nearly every case so far. Fetch remote data first, then open the transaction and commit promptly.</p>
    comments:
      - id: "3905"
        author: bob
        modified: "2025-08-14T12:25:00Z"
        storage: <p>The nightly export keeps running out of connections. May I raise its limit to 50?</p>
        replies:
          - id: "3906"
            author: alice
            modified: "2025-08-15T13:42:00Z"
            storage: <p>Point it at the read replica instead. It competes with morning planning on the primary.</p>
            replies:
              - id: "3907"
                author: bob
                modified: "2025-08-18T14:59:00Z"
                storage: <p>Moved it. The export now finishes in eleven minutes with the default size.</p>
      - id: "3908"
        author: alice
        modified: "2025-09-02T15:16:00Z"
        storage: '<p>Reminder: migrations open their own connection, outside the pool.</p>'
  - id: "3009"
    title: SQL style guide
    parent: "3000"
    labels: [database, conventions]
    author: bob
    modified: "2025-05-19T07:33:00Z"
    version: 3
    storage: |
      <h2>Queries</h2>
      <p>Write keywords in lower case and start each clause on its own line. Name the columns in every <code>select</code>; a star breaks callers when the table changes. Rows have no guaranteed order unless you ask for one, so any query with a limit needs <code>order by</code> on a unique key.</p>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">sql</ac:parameter><ac:plain-text-body><![CDATA[select s.id, s.status, s.created_at
      from shipment as s
      where s.depot_id = :depot_id
        and s.id > :last_seen_id
      order by s.id
      limit 100;]]></ac:plain-text-body></ac:structured-macro>
      <p>Pass values as parameters. Page through results by key, as above, because large offsets get slower with each page.</p>
      <h2>Names and types</h2>
      <ul>
      <li>Tables are singular nouns in snake case.</li>
      <li>Timestamps end in <code>_at</code> and are stored in UTC.</li>
      <li>Money is a whole number of the smallest unit, with a currency column beside it.</li>
      </ul>
  - id: "3010"
    title: C++ in the route solver
    parent: "3000"
    labels: [routing, conventions]
    author: alice
    modified: "2025-07-08T08:50:00Z"
    version: 4
    storage: |
      <p>The solver is our only C++ component. It evaluates millions of candidate routes for each depot, so memory layout matters more here than anywhere else in the product.</p>
      <h2>Toolchain</h2>
      <p>We build as C++20 with Clang and CMake. Warnings are errors. Address and undefined-behaviour sanitizers run on every merge request.</p>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">cpp</ac:parameter><ac:plain-text-body><![CDATA[Seconds travel_time(std::span<const Stop> stops, const Matrix& matrix) {
          Seconds total{0};
          for (std::size_t i = 1; i < stops.size(); ++i) {
              total += matrix.at(stops[i - 1], stops[i]);
          }
          return total;
      }]]></ac:plain-text-body></ac:structured-macro>
      <h2>Rules</h2>
      <ul>
      <li>Do not allocate inside the search loop; reserve buffers beforehand.</li>
      <li>Express ownership with values or <code>std::unique_ptr</code>.</li>
      <li>Take the random seed from the request so that a customer's plan can be reproduced.</li>
      <li>Attach benchmark results to any change in a heuristic.</li>
      </ul>
  - id: "3011"
    title: Authentication library
    parent: "3000"
    labels: [security, frontend]
    author: bob
    modified: "2025-11-24T09:07:00Z"
    version: 3
    storage: |
      <p>The web console and the dispatcher board share one library for single sign-on. It redirects to <a href="https://login.example.com">https://login.example.com</a> and refreshes the session in the background.</p>
      <h2>Reading the current user</h2>
      <p>Call <code>getUserId</code> to obtain a stable identifier. Do not use the email address as a key, since people change it.</p>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">javascript</ac:parameter><ac:plain-text-body><![CDATA[const id = await session.getUserId();
      if (id === null) {
        session.redirectToLogin();
      }]]></ac:plain-text-body></ac:structured-macro>
      <h2>Session lifetime</h2>
      <p>Access tokens last fifteen minutes and are held in memory only. The refresh cookie lasts twelve hours, which covers a dispatcher's longest shift. Signing out in one tab signs out all the others.</p>
      <ac:structured-macro ac:name="note" ac:schema-version="1"><ac:rich-text-body><p>Hiding a button is a convenience for the user. The server must still check the caller's role on every request, including requests from our own screens.</p></ac:rich-text-body></ac:structured-macro>
  - id: "3012"
    title: Build & release process
    parent: "3000"
    labels: [release, ci]
    author: alice
    modified: "2026-04-06T10:24:00Z"
    version: 8
    storage: |
      <h2>From merge to production</h2>
      <p>Each merge to the main branch produces one container image. That same image goes to staging and then to production; nothing is rebuilt on the way. We release from Monday to Thursday between 10:00 and 15:00, well before depots start evening planning.</p>
      <ol>
      <li>Check that the smoke tests passed on staging.</li>
      <li>Send five percent of traffic to the canary.</li>
      <li>Watch errors and latency for twenty minutes.</li>
      <li>Promote the release and post its changelog.</li>
      </ol>
      <h2>Rolling back</h2>
      <p>Anyone may roll back without asking. Choose the previous image in the pipeline and tell the on-call engineer. Schema changes must work with both versions so that this is always safe.</p>
      <h2>Year-end freeze</h2>
      <p>From 15 December to 10 January only urgent fixes ship, with approval from the head of engineering.</p>
  - id: "3013"
    title: Code review guidelines
    parent: "3000"
    labels: [conventions, onboarding]
    author: bob
    modified: "2024-11-05T11:41:00Z"
    version: 2
    storage: |
      <h2>For authors</h2>
      <p>Keep a merge request under about four hundred changed lines. Explain the problem, say how you tested the change and add a screenshot if a screen looks different. Send refactoring separately from changes in behaviour.</p>
      <h2>For reviewers</h2>
      <p>Respond within one working day, even if only to say when you will have time. Look at correctness first, then at tests and names. Formatting belongs to the linter. Mark a remark as optional when you would be happy to merge without it.</p>
      <h2>Approvals</h2>
      <p>One approval is enough for most changes. Tariffs, permissions and data migrations need a second from the owning team. If a thread reaches its third round, talk it through and record the conclusion in the request.</p>
  - id: "3014"
    title: Local development setup
    parent: "3000"
    labels: [onboarding]
    author: bob
    modified: "2026-02-09T12:58:00Z"
    version: 7
    storage: |
      <p>You need Git, Docker and about sixteen gigabytes of memory. Ask your team lead for repository access before starting.</p>
      <h2>First run</h2>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">bash</ac:parameter><ac:plain-text-body><![CDATA[git clone https://git.example.com/putevik/platform.git
      cd platform
      make bootstrap
      make up]]></ac:plain-text-body></ac:structured-macro>
      <p>The first start takes around ten minutes because it downloads a small road map. It also creates a sample carrier with two depots, twelve vans and a day of orders. Never copy customer data onto a laptop.</p>
      <h2>Common problems</h2>
      <ac:structured-macro ac:name="expand" ac:schema-version="1"><ac:parameter ac:name="title">The database port is already in use</ac:parameter><ac:rich-text-body><p>Another server is probably running on your machine. Stop it, or choose a different port in the local override file.</p></ac:rich-text-body></ac:structured-macro>
      <ac:structured-macro ac:name="expand" ac:schema-version="1"><ac:parameter ac:name="title">The map is blank</ac:parameter><ac:rich-text-body><p>Tiles are still being unpacked. Wait until the map container reports that it is healthy, then reload the page.</p></ac:rich-text-body></ac:structured-macro>
  - id: "3015"
    title: Driver app offline mode
    parent: "3000"
    labels: [mobile, project]
    author: bob
    modified: "2026-05-18T13:15:00Z"
    version: 5
    storage: |
      <p><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Yellow</ac:parameter><ac:parameter ac:name="title">In progress</ac:parameter></ac:structured-macro> Epic: <ac:structured-macro ac:name="jira" ac:schema-version="1"><ac:parameter ac:name="key">PROJ-123</ac:parameter></ac:structured-macro> Owner: <ac:link><ri:user ri:userkey="bob" /></ac:link></p>
      <h2>Problem</h2>
      <p>Drivers lose signal in underground loading bays. Status updates already wait in a queue, but photographs and signatures still need a connection, so people drive outside and finish the stop from memory. PROJ-123 makes the whole proof of delivery work offline.</p>
      <h2>Approach</h2>
      <p>The phone stores attachments in an encrypted queue and uploads them oldest first. If a dispatcher cancelled a stop that the driver has meanwhile completed, the delivery stands and the dispatcher is notified.</p>
      <h2>Progress</h2>
      <ac:task-list>
      <ac:task><ac:task-id>1</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Encrypted storage on the device</ac:task-body></ac:task>
      <ac:task><ac:task-id>2</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Resumable photo upload</ac:task-body></ac:task>
      <ac:task><ac:task-id>3</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Conflict screen for dispatchers, <ac:structured-macro ac:name="jira" ac:schema-version="1"><ac:parameter ac:name="key">PROJ-131</ac:parameter></ac:structured-macro></ac:task-body></ac:task>
      <ac:task><ac:task-id>4</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Pilot with forty drivers by <time datetime="2026-07-15" /></ac:task-body></ac:task>
      </ac:task-list>
      <p>Card payments are out of scope, because the terminal has to reach the bank.</p>
  - id: "3016"
    title: Penetration test findings
    parent: "3000"
    labels: [security]
    author: alice
    modified: "2026-03-23T14:32:00Z"
    version: 2
    restricted: true
    storage: |
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:rich-text-body><p>Keep these findings within the security group until every fix has shipped.</p></ac:rich-text-body></ac:structured-macro>
      <h2>Summary</h2>
      <p>The spring assessment, code name Bluebottle, covered the public API, the web console and the driver app. The assessors did not manage to read one tenant's data from another tenant's account.</p>
      <table><tbody>
      <tr><th>Finding</th><th>Severity</th><th>State</th></tr>
      <tr><td>Tracking links remain valid after delivery</td><td>High</td><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Yellow</ac:parameter><ac:parameter ac:name="title">In progress</ac:parameter></ac:structured-macro></td></tr>
      <tr><td>Password reset reveals whether an account exists</td><td>Medium</td><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Fixed</ac:parameter></ac:structured-macro></td></tr>
      <tr><td>Warehouse labels retain printer metadata</td><td>Low</td><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Grey</ac:parameter><ac:parameter ac:name="title">Planned</ac:parameter></ac:structured-macro></td></tr>
      </tbody></table>
      <h2>Next steps</h2>
      <p>Tracking links will expire two days after the final status. The retest is booked for <time datetime="2026-06-08" />. Customers who ask for evidence receive the summary letter from their account manager, never the detailed report.</p>
    comments:
      - id: "3909"
        author: alice
        modified: "2026-03-25T07:33:00Z"
        storage: <p>The retest will also cover the kiosk prototype, code name Dragonfly.</p>
  - id: "3017"
    title: Engineering plan for 2026
    parent: "3000"
    labels: [planning]
    author: alice
    modified: "2026-04-20T15:49:00Z"
    version: 4
    storage: |
      <h2>Priorities</h2>
      <p>This year we want plans to arrive sooner and drivers to depend less on the network. The Routing team aims to halve planning time for the largest depots. Tracking finishes the work on the driver app, and Billing begins moving invoices off its legacy database.</p>
      <p>Each team reserves a fifth of its time for maintenance. We review the plan every quarter and drop work rather than stretch it.</p>
      <h2>Funding</h2>
      <p>The figures are maintained by Finance and appear below for readers who have access to them.</p>
      <ac:structured-macro ac:name="include" ac:schema-version="1"><ac:parameter ac:name=""><ac:link><ri:page ri:space-key="FIN" ri:content-title="Budget 2026" /></ac:link></ac:parameter></ac:structured-macro>
      <h2>Security work</h2>
      <p>Fixes from the latest assessment take precedence over features.</p>
      <ac:structured-macro ac:name="include" ac:schema-version="1"><ac:parameter ac:name=""><ac:link><ri:page ri:content-title="Penetration test findings" /></ac:link></ac:parameter></ac:structured-macro>
      <h2>Not this year</h2>
      <p>We will not build our own map tiles or a freight marketplace.</p>
  - id: "3018"
    type: blogpost
    title: How we made the distance matrix four times faster
    labels: [routing, news]
    author: bob
    modified: "2025-09-15T07:06:00Z"
    version: 1
    storage: |
      <p>Before the solver can start, it needs the travel time between every pair of stops. For our largest depot that step took twelve minutes, longer than the search itself.</p>
      <h2>What we noticed</h2>
      <p>Shops do not move. Four out of five addresses in tonight's plan were also in last week's, yet we recalculated every pair each evening.</p>
      <h2>What we changed</h2>
      <p>We now snap each address to a road segment and cache travel times by segment and hour of the week. Only new pairs go to the routing engine. The same depot finishes in three minutes, and the plans are identical.</p>
      <p>The awkward part was road closures. A closure now clears the cached pairs whose path crosses the affected district. Thanks to <ac:link><ri:user ri:userkey="alice" /></ac:link> for spotting that before a bridge did.</p>

key: FIN
name: Finance
type: global
restricted: true
public: false
contents:
  - id: "5000"
    title: Finance home
    author: alice
    modified: "2026-01-09T07:40:00Z"
    version: 4
    storage: |
      <p>This space is open to the finance team and budget owners. Please link to its pages rather than copying figures elsewhere, because a copy does not keep the restrictions.</p>
      <h2>Reference</h2>
      <ul>
      <li><ac:link><ri:page ri:content-title="Budget 2026" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Salary bands" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Закрытие месяца" /></ac:link></li>
      </ul>
      <h2>Calendar</h2>
      <p>Department heads submit next year's requests in October, and the board approves the budget in early December. We revise the forecast after each quarter. Actual spending is published on the eighth working day of the month.</p>
      <p>Supplier payments go out on Tuesdays and Thursdays. An invoice must be approved by noon on the previous day to be included. Send questions to finance@example.com.</p>
  - id: "5001"
    title: Salary bands
    parent: "5000"
    labels: [compensation, confidential]
    author: alice
    modified: "2026-01-20T08:57:00Z"
    version: 6
    storage: |
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:rich-text-body><p>Share a band only with the employee concerned and their manager.</p></ac:rich-text-body></ac:structured-macro>
      <h2>Monthly gross pay in roubles</h2>
      <table><tbody>
      <tr><th>Family</th><th>Grade</th><th>Minimum</th><th>Maximum</th></tr>
      <tr><td rowspan="3">Engineering</td><td>Junior</td><td>110,000</td><td>160,000</td></tr>
      <tr><td>Middle</td><td>170,000</td><td>270,000</td></tr>
      <tr><td>Senior</td><td>280,000</td><td>410,000</td></tr>
      <tr><td rowspan="2">Support</td><td>Specialist</td><td>75,000</td><td>115,000</td></tr>
      <tr><td>Lead</td><td>120,000</td><td>175,000</td></tr>
      </tbody></table>
      <h2>Making an offer</h2>
      <p>New hires normally start in the lower half of their band. An offer above the midpoint needs the finance director's approval, and one above the maximum means that the grade is wrong.</p>
      <h2>Annual review</h2>
      <p>Salaries are reviewed in March against two market surveys. This year's pool for raises, known in the forecast as Kingfisher, is nine percent of payroll. Promotions are funded separately and may take effect in any quarter.</p>
    comments:
      - id: "5901"
        author: alice
        modified: "2026-02-05T08:57:00Z"
        storage: <p>The retention bonus for solver specialists, code name Albatross, sits outside these bands.</p>
  - id: "5002"
    title: Budget 2026
    parent: "5000"
    labels: [budget, confidential]
    author: alice
    modified: "2026-04-10T09:14:00Z"
    version: 8
    storage: |
      <p><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Approved</ac:parameter></ac:structured-macro> by the board on <time datetime="2025-12-04" /></p>
      <h2>Technology spending</h2>
      <table><tbody>
      <tr><th>Item</th><th>Million roubles</th><th>Owner</th></tr>
      <tr><td>Hosting</td><td>84</td><td>Head of operations</td></tr>
      <tr><td>Map licences</td><td>26</td><td>Head of engineering</td></tr>
      <tr><td>Equipment</td><td>18</td><td>Head of operations</td></tr>
      <tr><td>Nightingale reserve</td><td>35</td><td rowspan="2">Finance director</td></tr>
      <tr><td>Total</td><td>163</td></tr>
      </tbody></table>
      <p>The Nightingale reserve is set aside for buying a small telematics supplier in the second half of the year. It may not be spent on anything else without a board decision.</p>
      <h2>Moving money between lines</h2>
      <p>An owner may move up to five percent between their own lines by telling the controller. Larger changes wait for the quarterly forecast. Unspent money does not carry into next year. The split by half-year is in <ac:link><ri:attachment ri:filename="budget-2026.xlsx" /></ac:link>.</p>
    attachments:
      - id: "5801"
        file: budget-2026.xlsx
        media_type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
  - id: "5003"
    title: Закрытие месяца
    parent: "5000"
    labels: [отчётность]
    author: alice
    modified: "2025-10-13T10:31:00Z"
    version: 3
    storage: |
      <p>Месяц закрываем за семь рабочих дней. После этого период блокируется, и исправления проводятся уже текущей датой.</p>
      <h2>График</h2>
      <table><tbody>
      <tr><th>Рабочий день</th><th>Что делаем</th><th>Кто отвечает</th></tr>
      <tr><td>1–2</td><td><ul><li>сверяем банк</li><li>выставляем акты клиентам</li></ul></td><td rowspan="2">Бухгалтер</td></tr>
      <tr><td>3–5</td><td><ul><li>начисляем расходы</li><li>проверяем авансы поставщикам</li></ul></td></tr>
      <tr><td>6–7</td><td>Сравниваем факт с планом</td><td>Финансовый контролёр</td></tr>
      </tbody></table>
      <h2>Если нет закрывающих бумаг</h2>
      <p>Расход начисляем по договору и уточняем, когда придёт акт. Отклонение от плана больше десяти процентов владелец статьи объясняет письменно.</p>
      <h2>Дебиторская задолженность</h2>
      <p>Список клиентов с просрочкой дольше тридцати дней передаём в отдел продаж. По долгам старше девяноста дней создаём резерв. Отключать перевозчика от системы можно только по решению финансового директора.</p>

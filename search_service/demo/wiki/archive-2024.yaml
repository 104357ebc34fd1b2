key: "2024"
name: Archive 2024 / Архив
type: global
restricted: false
public: false
contents:
  - id: "6000"
    title: Archive of 2024
    labels: [archive]
    author: bob
    modified: "2024-12-27T07:00:00Z"
    version: 3
    storage: |
      <ac:structured-macro ac:name="note" ac:schema-version="1"><ac:rich-text-body><p>These pages are kept for the record and are no longer updated. Do not rely on them for current rules.</p></ac:rich-text-body></ac:structured-macro>
      <h2>What is here</h2>
      <p>Finished projects, event notes and withdrawn policies from 2024 were moved here during the December clean-up. Each page keeps its original author and date.</p>
      <ul>
      <li><ac:link><ri:page ri:content-title="Hackathon results" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Retrospective: the cold chain pilot" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Компенсация обедов (отменена)" /></ac:link></li>
      </ul>
      <h2>Как вернуть страницу</h2>
      <p>Если материал снова понадобился, перенесите его в раздел своей команды и проверьте каждую цифру. Удалять отсюда ничего не нужно: на эти страницы ссылаются старые задачи и письма клиентам.</p>
  - id: "6001"
    title: Hackathon results
    parent: "6000"
    labels: [archive, events]
    author: bob
    modified: "2024-06-10T08:17:00Z"
    version: 2
    storage: |
      <p>Eleven teams spent two days on ideas that never reach the top of the backlog. The jury included two dispatchers from a customer's depot.</p>
      <h2>Winners</h2>
      <table><tbody>
      <tr><th>Place</th><th>Project</th><th>What it does</th></tr>
      <tr><td>1</td><td>Pallet Tetris</td><td>Draws a loading plan so that the first delivery is nearest the door</td></tr>
      <tr><td>2</td><td>Gate Notes</td><td>Lets drivers share tips on finding the right entrance</td></tr>
      <tr><td>3</td><td>Quiet Hours</td><td>Keeps heavy trucks away from residential streets at night</td></tr>
      </tbody></table>
      <h2>What happens next</h2>
      <p>The winning team gets three weeks in the autumn to turn its prototype into a feature. Gate Notes needs moderation before customers can try it. Next time we will prepare sample data beforehand, since most teams lost the first morning inventing addresses.</p>
  - id: "6002"
    title: 'Retrospective: the cold chain pilot'
    parent: "6000"
    labels: [archive, project]
    author: alice
    modified: "2024-09-30T09:34:00Z"
    version: 4
    storage: |
      <p>For three months we collected temperature readings from twenty refrigerated vans belonging to a dairy distributor.</p>
      <h2>What went well</h2>
      <p>Dispatchers saw a failing compressor early on two occasions and saved both loads. The temperature chart attached to each delivery ended most disputes with shops.</p>
      <h2>What did not</h2>
      <p>Opening the door set off an alarm at nearly every stop, and within a week people ignored all alarms. Sensor batteries lasted half as long as promised in the cold.</p>
      <h2>Actions</h2>
      <ac:task-list>
      <ac:task><ac:task-id>1</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Alert only after ten minutes above the limit</ac:task-body></ac:task>
      <ac:task><ac:task-id>2</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Show battery level on the vehicle card</ac:task-body></ac:task>
      <ac:task><ac:task-id>3</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Find a wired sensor that fits older vans</ac:task-body></ac:task>
      </ac:task-list>
      <p>We will offer the feature more widely once the hardware question is settled.</p>
  - id: "6003"
    title: Компенсация обедов (отменена)
    parent: "6000"
    labels: [archive, льготы]
    author: alice
    modified: "2024-03-04T10:51:00Z"
    version: 2
    storage: |
      <p><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Grey</ac:parameter><ac:parameter ac:name="title">Не действует</ac:parameter></ac:structured-macro> с <time datetime="2024-04-01" />. Сумма включена в оклад, собирать чеки больше не нужно.</p>
      <h2>Как это работало</h2>
      <p>За каждый день в офисе компания возмещала до 400 ₽ на обед. Чеки сдавали в бухгалтерию до третьего числа следующего месяца, деньги приходили вместе с зарплатой. Дни отдыха, болезни и служебных поездок не учитывались.</p>
      <h2>Почему отменили</h2>
      <p>Проверка чеков занимала у бухгалтера три дня в месяц, а удалённые сотрудники не получали ничего. В февральском опросе большинство высказалось за одинаковую прибавку для всех. Фрукты, чай и кофе на кухнях остаются бесплатными, как и общий завтрак по пятницам.</p>

key: OPS
name: Operations / Эксплуатация
type: global
restricted: false
public: false
contents:
  - id: "4000"
    title: Operations home
    author: bob
    modified: "2026-03-16T07:20:00Z"
    version: 8
    storage: |
      <p>We run production and the office systems. Runbooks are written in English; guides for colleagues outside engineering are in Russian.</p>
      <h2>Something is broken for customers</h2>
      <p>Page the on-call engineer at <a href="https://oncall.example.com">https://oncall.example.com</a> and follow <ac:link><ri:page ri:content-title="Incident response" /></ac:link>. Do not wait until you are certain. A false alarm costs us ten minutes, while a missed one can keep a fleet in its depot.</p>
      <h2>Помощь сотрудникам</h2>
      <p>С вопросами о ноутбуке, почте и доступах пишите на helpdesk@example.com. Поддержка работает по будням с 8:00 до 20:00. Возможно, ответ уже есть здесь:</p>
      <ul>
      <li><ac:link><ri:page ri:content-title="Подключение к VPN" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Пароли и второй фактор" /></ac:link></li>
      <li><ac:link><ri:page ri:content-title="Замена и ремонт ноутбука" /></ac:link></li>
      </ul>
  - id: "4001"
    title: Incident response
    parent: "4000"
    labels: [runbook, oncall]
    author: alice
    modified: "2026-04-27T08:37:00Z"
    version: 13
    storage: |
      <ac:structured-macro ac:name="toc" ac:schema-version="1"></ac:structured-macro>
      <p>An incident is any unplanned event that stops customers from planning, delivering or billing, or that puts their data at risk. Anyone in the company may declare one. Nobody is criticised for declaring an incident that turns out to be minor.</p>
      <p>The printable version is <ac:link><ri:attachment ri:filename="incident-checklist.pdf" /></ac:link>.</p>
      <h2>Severity</h2>
      <table><tbody>
      <tr><th>Level</th><th>Examples</th><th>Respond within</th><th>Update every</th></tr>
      <tr><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Red</ac:parameter><ac:parameter ac:name="title">SEV1</ac:parameter></ac:structured-macro></td><td><ul><li>no depot can publish routes</li><li>customer data is exposed</li></ul></td><td>5 minutes</td><td>20 minutes</td></tr>
      <tr><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Yellow</ac:parameter><ac:parameter ac:name="title">SEV2</ac:parameter></ac:structured-macro></td><td><ul><li>positions are delayed</li><li>one large customer cannot sign in</li></ul></td><td>15 minutes</td><td>1 hour</td></tr>
      <tr><td><ac:structured-macro ac:name="status" ac:schema-version="1"><ac:parameter ac:name="colour">Grey</ac:parameter><ac:parameter ac:name="title">SEV3</ac:parameter></ac:structured-macro></td><td>A report is wrong but has a workaround</td><td colspan="2">Next working day, tracked as a ticket</td></tr>
      </tbody></table>
      <p>When in doubt, choose the higher level. Take the clock into account as well: a planning fault at noon leaves hours to spare, whereas the same fault at six in the evening threatens every delivery of the following morning.</p>
      <h2>Roles</h2>
      <p>The <strong>commander</strong> makes decisions and keeps track of who is doing what. The commander does not debug. The first responder holds this role until somebody explicitly takes it over, and seniority alone does not transfer it.</p>
      <p>The <strong>operator</strong> is the only person who changes production. Others may investigate and suggest, but two people applying different fixes at once make it impossible to tell which one helped.</p>
      <p>The <strong>scribe</strong> records observations, decisions and times in the incident channel, and writes the updates for customers. In a small incident the commander can do this too.</p>
      <h2>Working the incident</h2>
      <h3>Assess</h3>
      <p>Acknowledge the alert so that it stops escalating. Open a channel and state what you know in two sentences. Check whether the trouble affects one customer, one region or everybody, and whether it is getting worse. Then look at what changed: releases, feature flags, certificates and notices from our map and messaging providers.</p>
      <p>If you have no working theory after fifteen minutes, bring in the secondary engineer. Waking a colleague is expected and needs no apology.</p>
      <h3>Mitigate</h3>
      <p>Restore service first and look for the root cause afterwards. Prefer steps that are quick and easy to undo, such as reverting a release, switching off a flag or pausing a bulk import. Announce each step before taking it and say what you expect to see. Give it time to work before trying another.</p>
      <p>Before restarting anything, save its logs and a snapshot of the dashboard if that takes less than a minute. Promoting a database replica cannot be undone and needs the agreement of the database engineer.</p>
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:rich-text-body><p>If you suspect an intrusion, do not restart or wipe the machine. Isolate it, contact the security lead and move the discussion to a private channel.</p></ac:rich-text-body></ac:structured-macro>
      <h3>Communicate</h3>
      <p>Post the first notice on <a href="https://status.example.com">https://status.example.com</a> <ac:inline-comment-marker ac:ref="4901">within fifteen minutes</ac:inline-comment-marker>. Describe what customers see, what they can do meanwhile and when the next update will come. Avoid internal service names and guesses about the cause. Send the update on time even when there is nothing new to report.</p>
      <p>Account managers telephone the largest affected carriers. They use the wording of the public notice, so that nobody hears two different stories. Questions about compensation wait until the incident is over.</p>
      <h3>Recover</h3>
      <p>Green graphs do not mean that the work is done. Phones may hold hours of queued updates, and they will all send them at once. Watch the backlog drain, confirm that recipients are not getting stale messages and ask one dispatcher to publish a real plan. Close the incident after thirty quiet minutes.</p>
      <p>List every temporary change before you leave: extra workers, silenced alerts, paused jobs and raised quotas. Each needs an owner and a date for putting it back.</p>
      <h2>Long incidents</h2>
      <p>Nobody should hold a role for more than four hours. Hand over by voice, covering the current impact, what has been ruled out and what is being tried. The new commander confirms the change in the channel. Anyone who worked through the night takes the next morning off.</p>
      <h2>Who to call</h2>
      <ac:structured-macro ac:name="include" ac:schema-version="1"><ac:parameter ac:name=""><ac:link><ri:page ri:content-title="Escalation contacts" /></ac:link></ac:parameter></ac:structured-macro>
      <h2>The review</h2>
      <p>Every incident of the top two levels gets a written review within five working days. It gives the timeline, the effect on customers, the contributing causes and what went well. We ask why an action seemed reasonable at the time, and we do not look for somebody to blame.</p>
      <p>Agree on a few actions that will really be done. Each has one owner and a due date, and the weekly operations meeting follows them until they are closed. Affected customers receive a short account of the review in plain language.</p>
    attachments:
      - id: "4801"
        file: incident-checklist.pdf
        media_type: application/pdf
    comments:
      - id: "4901"
        author: bob
        modified: "2026-04-28T08:37:00Z"
        storage: <p>Is that measured from the alert or from the moment we declare?</p>
        anchor: within fifteen minutes
        resolved: false
        replies:
          - id: "4902"
            author: alice
            modified: "2026-04-29T09:54:00Z"
            storage: <p>From the declaration. The time between the two goes into the review.</p>
  - id: "4002"
    title: Escalation contacts
    parent: "4000"
    labels: [oncall]
    author: bob
    modified: "2026-02-03T09:54:00Z"
    version: 6
    storage: |
      <p>Use the paging system first. If nobody acknowledges in ten minutes, move to the next row.</p>
      <table><tbody>
      <tr><th>Step</th><th>Role</th><th>Extension</th><th>Mailbox</th></tr>
      <tr><td>1</td><td>Primary on-call engineer</td><td>701</td><td rowspan="2">oncall@example.com</td></tr>
      <tr><td>2</td><td>Secondary on-call engineer</td><td>702</td></tr>
      <tr><td>3</td><td>Head of operations</td><td>710</td><td>operations@example.com</td></tr>
      </tbody></table>
      <h2>Suppliers</h2>
      <p>The hosting provider's emergency desk is staffed around the clock at noc@example.org. Quote the support plan name, Harbour Gold, to skip the general queue. The map provider answers during business hours only.</p>
      <h2>Rotation</h2>
      <p>Shifts last a week and change on Tuesday at 11:00. You may swap with a colleague at any time, provided that you update the schedule. This month's schedule is maintained by <ac:link><ri:user ri:userkey="bob" /></ac:link>.</p>
  - id: "4003"
    title: 'Runbook: disk is full'
    parent: "4000"
    labels: [runbook, linux]
    author: bob
    modified: "2025-12-15T10:11:00Z"
    version: 5
    storage: |
      <h2>Symptom</h2>
      <p>Uploads or builds fail, and the agent reports error "no space left on device". The disk alert normally fires earlier, at 85 percent.</p>
      <h2>Find what grew</h2>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">bash</ac:parameter><ac:plain-text-body><![CDATA[df -h
      df -i
      sudo du -xh --max-depth=2 /var | sort -h | tail]]></ac:plain-text-body></ac:structured-macro>
      <p>If bytes are free but inodes are not, look for a directory with millions of tiny files. If the totals disagree, a process is probably holding a deleted file open; restart that service.</p>
      <h2>Free some room</h2>
      <ol>
      <li>Trim the system journal to 500 MB.</li>
      <li>Remove container images that have been unused for a week.</li>
      <li>Extend the volume if usage is still above 80 percent.</li>
      </ol>
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:rich-text-body><p>Never delete write-ahead log files by hand. On a database host, extend the volume and page the database engineer.</p></ac:rich-text-body></ac:structured-macro>
    comments:
      - id: "4903"
        author: alice
        modified: "2025-12-16T10:11:00Z"
        storage: <p>On the build agents it is nearly always the emulator cache. It is safe to clear.</p>
  - id: "4004"
    title: Kubernetes deployment guide
    parent: "4000"
    labels: [runbook, platform]
    author: alice
    modified: "2026-01-26T11:28:00Z"
    version: 7
    storage: |
      <p>Production runs on two Kubernetes clusters, one in each data centre. Every team has its own namespace, and changes arrive through the pipeline as Helm releases.</p>
      <h2>What each service declares</h2>
      <ul>
      <li>At least three replicas, spread over different nodes.</li>
      <li>Processor and memory requests, plus a memory limit.</li>
      <li>A readiness probe, and a liveness probe that does not depend on the database.</li>
      </ul>
      <h2>Checking a rollout</h2>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">bash</ac:parameter><ac:plain-text-body><![CDATA[kubectl -n tracking rollout status deployment/tracker
      kubectl -n tracking logs deployment/tracker --previous]]></ac:plain-text-body></ac:structured-macro>
      <h2>When a pod will not start</h2>
      <table><tbody>
      <tr><th>State</th><th>Usual cause</th></tr>
      <tr><td>Pending</td><td>No node has enough free memory</td></tr>
      <tr><td>ImagePullBackOff</td><td>The image tag has not been published</td></tr>
      <tr><td>CrashLoopBackOff</td><td>A required setting is missing</td></tr>
      </tbody></table>
      <p>Manual edits to a cluster are overwritten within five minutes. Make the change in the chart instead.</p>
  - id: "4005"
    title: Ночная выгрузка из Oracle падает
    parent: "4000"
    labels: [runbook, биллинг]
    author: alice
    modified: "2025-07-21T12:45:00Z"
    version: 3
    storage: |
      <h2>Симптом</h2>
      <p>Выгрузка счетов из старой базы биллинга прерывается через несколько часов работы, чаще всего при закрытии месяца. В журнале остаётся строка:</p>
      <ac:structured-macro ac:name="noformat" ac:schema-version="1"><ac:plain-text-body><![CDATA[ORA-01555: snapshot too old: rollback segment number 12 too small]]></ac:plain-text-body></ac:structured-macro>
      <h2>Причина</h2>
      <p>Долгий запрос читает данные на момент своего начала. Одновременно идёт пересчёт тарифов, и нужные старые версии блоков в пространстве отмены успевают затереться. Сами данные при этом не повреждаются.</p>
      <h2>Что делать</h2>
      <ol>
      <li>Дождитесь окончания пересчёта тарифов.</li>
      <li>Перезапустите выгрузку частями, по одному дню.</li>
      <li>Сверьте число счетов с контрольным отчётом.</li>
      </ol>
      <p>Если ORA-01555 повторяется, попросите администратора базы увеличить <code>UNDO_RETENTION</code> и проверить размер табличного пространства. О задержке дольше 9:00 предупредите бухгалтерию.</p>
  - id: "4006"
    title: Подключение к VPN
    parent: "4000"
    labels: [доступ, инструкция]
    author: bob
    modified: "2026-03-30T13:02:00Z"
    version: 9
    storage: |
      <p>Вне офиса внутренние системы и тестовые стенды доступны только через VPN. Почта и календарь работают без него.</p>
      <h2>Первая настройка</h2>
      <ol>
      <li>Установите клиент из каталога программ на рабочем ноутбуке.</li>
      <li>Укажите адрес шлюза <code>vpn.example.com</code>.</li>
      <li>Введите доменное имя пользователя и пароль.</li>
      <li>Подтвердите вход одноразовым кодом из приложения.</li>
      </ol>
      <p>Сеанс длится двенадцать часов, затем нужно войти заново. Через туннель идёт только рабочий трафик. С личных компьютеров подключаться нельзя: шлюз проверяет сертификат устройства.</p>
      <h2>Если не получается</h2>
      <ac:structured-macro ac:name="expand" ac:schema-version="1"><ac:parameter ac:name="title">Соединение есть, но сайты не открываются</ac:parameter><ac:rich-text-body><p>Отключите в браузере собственный защищённый DNS и переподключитесь. Внутренние имена знает только наш сервер.</p></ac:rich-text-body></ac:structured-macro>
      <p>Остальные случаи собраны в памятке <ac:link><ri:attachment ri:filename="vpn-troubleshooting.txt" /></ac:link>.</p>
    attachments:
      - id: "4802"
        file: vpn-troubleshooting.txt
        media_type: text/plain
    comments:
      - id: "4904"
        author: bob
        modified: "2026-04-01T11:28:00Z"
        storage: <p>После обновления ноутбука клиент пишет, что сертификат не найден.</p>
        replies:
          - id: "4905"
            author: alice
            modified: "2026-04-02T12:45:00Z"
            storage: <p>Откройте каталог программ и нажмите «Восстановить профиль», сертификат выпустится заново.</p>
            replies:
              - id: "4906"
                author: bob
                modified: "2026-04-03T13:02:00Z"
                storage: <p>Помогло, но только после перезагрузки.</p>
  - id: "4007"
    title: Доступ к 1С и обновление баз
    parent: "4000"
    labels: [доступ, бухгалтерия]
    author: alice
    modified: "2025-11-17T14:19:00Z"
    version: 4
    storage: |
      <h2>Как получить доступ</h2>
      <p>Бухгалтерский и кадровый учёт ведётся в 1С. Заявку на доступ подаёт руководитель, а подтверждает главный бухгалтер. Укажите базу и нужную роль: просмотр, ввод первичных документов или расчёт зарплаты. После этого ярлык тонкого клиента появится на рабочем столе.</p>
      <h2>Обновления</h2>
      <p>Конфигурацию 1С обновляем во вторую среду месяца после 20:00, предварительно проверив её на копии. Перед уходом сохраните работу: открытые сеансы будут завершены. В дни сдачи отчётности обновлений не бывает.</p>
      <h2>Частые ошибки</h2>
      <p>Сообщение о нехватке лицензий обычно означает, что остались зависшие сеансы; поддержка снимет их за несколько минут. Если формы открываются с ошибками после обновления, очистите локальный кэш и запустите программу снова.</p>
  - id: "4008"
    title: Label print server on Windows
    parent: "4000"
    labels: [runbook, warehouse]
    author: bob
    modified: "2025-05-12T15:36:00Z"
    version: 2
    storage: |
      <p>Each warehouse has a small Windows server that turns shipments into labels for its thermal printers.</p>
      <h2>Where the logs are</h2>
      <p>The service writes to <code>D:\logs\</code> and starts a new file at midnight. Files are removed after fourteen days. Attach the whole day's file when you open a ticket.</p>
      <ac:structured-macro ac:name="code" ac:schema-version="1"><ac:parameter ac:name="language">powershell</ac:parameter><ac:plain-text-body><![CDATA[Get-Content D:\logs\label-service.log -Tail 100
      Restart-Service LabelService]]></ac:plain-text-body></ac:structured-macro>
      <h2>Labels are not printing</h2>
      <p>Ask the shift lead to check the paper and close the lid firmly. If only one printer is silent, print its test page. If all of them are, restart the service. Queued jobs survive a restart, so ask packers not to press the button again: they would get two labels with the same barcode.</p>
  - id: "4009"
    title: Backup + restore
    parent: "4000"
    labels: [runbook, database]
    author: alice
    modified: "2026-02-18T07:53:00Z"
    version: 5
    storage: |
      <h2>What is saved</h2>
      <p>Every production database gets a full copy each night, and its transaction log is archived continuously. Copies are encrypted and stored in both data centres. We aim to lose no more than five minutes of data and to be running again within two hours.</p>
      <p><ac:structured-macro ac:name="view-file" ac:schema-version="1"><ac:parameter ac:name="name"><ri:attachment ri:filename="backup-schedule.xlsx" /></ac:parameter></ac:structured-macro></p>
      <h2>Restoring</h2>
      <ol>
      <li>Agree on the exact moment to return to with the owning team.</li>
      <li>Restore to a new server, leaving the damaged one untouched.</li>
      <li>Compare row counts and open a few recent shipments.</li>
      <li>Switch the service over, or copy back only the missing rows.</li>
      </ol>
      <h2>Drills</h2>
      <p>Once a month the secondary on-call engineer restores one database using nothing but this page. Any step that needed outside help is written down here on the same day.</p>
    attachments:
      - id: "4803"
        file: backup-schedule.xlsx
        media_type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
  - id: "4010"
    title: Пароли и второй фактор
    parent: "4000"
    labels: [доступ, безопасность]
    author: bob
    modified: "2025-09-22T08:10:00Z"
    version: 3
    storage: |
      <h2>Требования</h2>
      <p>Пароль должен быть не короче четырнадцати знаков и не использоваться больше нигде. Удобнее всего взять фразу из нескольких случайных слов. Менять его по расписанию не нужно, только при подозрении на утечку. Храните рабочие пароли в корпоративном менеджере.</p>
      <h2>Забыли пароль</h2>
      <p>Сбросьте его на <a href="https://login.example.com">https://login.example.com</a>, подтвердив вход кодом из приложения. После пяти неудачных попыток учётная запись блокируется на пятнадцать минут.</p>
      <h2>Сменили или потеряли телефон</h2>
      <p>Войдите с резервным кодом и привяжите новое устройство. Если кодов нет, подойдите в поддержку с паспортом или свяжитесь с ней по видео вместе с руководителем.</p>
      <ac:structured-macro ac:name="warning" ac:schema-version="1"><ac:rich-text-body><p>Поддержка никогда не спрашивает пароль или одноразовый код. Письма с такой просьбой пересылайте на security@example.com.</p></ac:rich-text-body></ac:structured-macro>
  - id: "4011"
    title: Замена и ремонт ноутбука
    parent: "4000"
    labels: [техника, инструкция]
    author: bob
    modified: "2024-11-18T09:27:00Z"
    version: 2
    storage: |
      <h2>Плановая замена</h2>
      <p>Ноутбуки меняем раз в четыре года, у разработчиков раз в три. Поддержка сама напишет за месяц и предложит модели на выбор. Старое устройство можно оставить на неделю для переноса файлов, а после очистки диска выкупить по остаточной стоимости.</p>
      <h2>Поломка</h2>
      <p>Опишите неисправность в заявке и укажите инвентарный номер с наклейки на дне. Подменный компьютер выдадут в тот же день, в другой город отправят курьером. Не несите технику в сторонний сервис. Если пролили воду, сразу выключите питание и не пытайтесь включить снова.</p>
      <h2>Кража или утеря</h2>
      <p>Немедленно сообщите дежурному, даже ночью. Он завершит ваши сеансы и заблокирует устройство.</p>
  - id: "4012"
    type: blogpost
    title: Переезд во второй дата-центр завершён
    labels: [новости]
    author: alice
    modified: "2026-05-25T10:44:00Z"
    version: 1
    storage: |
      <p>В ночь на <time datetime="2026-05-24" /> мы перенесли последнюю базу, и теперь каждая часть системы работает на двух площадках. Подготовка заняла пять месяцев, а само переключение прошло за восемь минут. Водители его не заметили: телефоны накопили отметки и отправили их позже.</p>
      <h2>Что изменилось</h2>
      <p>Отказ одной площадки больше не останавливает приём заказов. Проверять это будем раз в квартал, по очереди отключая каждую из них в воскресенье утром.</p>
      <h2>Что осталось</h2>
      <p>У нас появились новые исходящие адреса. Клиентов, которые ограничивают доступ по списку, предупредили заранее, но трое ещё не обновили настройки. Если к вам обратятся с жалобой на пропавшие уведомления, начните с этого. Старые стойки освободим до конца июня.</p>

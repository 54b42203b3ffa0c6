// Russian for the server's usual notes on costs. {0} and {1} stand for what varies.
export const russianNotes = {
  "Demo data, not a real account.": "Это демонстрационные данные, а не настоящий аккаунт.",
  "{0} is only partly billed so far.": "За {0} учтена пока только часть расходов.",
  "No billing data is loaded, so spend is unknown, not zero.": "Детализация не загружена: расходы неизвестны, а не равны нулю.",
  "No billing data for {0}, so spend is unknown, not zero. Data covers {1}.": "За {0} нет детализации: расходы неизвестны, а не равны нулю. Данные есть за {1}.",
  "No billing data for {0}: not counted, and not zero.": "За {0} нет детализации: эти дни не учтены, расходы за них неизвестны.",
  "Incomplete, as last exported before the day ended: {0}.": "Неполные дни, выгруженные до их окончания: {0}.",
  "Some days have no data for account {0}: not counted, and not zero.": "За некоторые дни нет данных по аккаунту {0}: эти расходы не учтены и неизвестны.",
  "Nothing that matches was billed on the days that have data.": "В дни, за которые есть данные, таких расходов не было.",
  "Nothing to compare: {0} has no finished day with billing data.": "Сравнить не с чем: за {0} нет завершённых дней с детализацией.",
  "Nothing was checked: that takes a finished day with {0} days of history before it.": "Аномалии не искали: нужен завершённый день и история до него, дней: {0}.",
  "usual_daily and excess are estimates; explains is the named resource's share of the change.": "Перерасход — оценка.",
  "Too little history to forecast: it takes {0} finished days, not {1}.": "Для прогноза мало истории. Нужно завершённых дней: {0}, есть: {1}.",
  "Too little history for a range in {0}.": "Для диапазона прогноза в {0} мало истории.",
  "VMs are judged by {0} days of CPU; their memory use is unknown. Group members, Kubernetes nodes and Data Processing hosts are not judged.":
    "ВМ оценены по загрузке CPU, дней: {0}; сколько памяти они используют, неизвестно. ВМ из групп, узлы Kubernetes и хосты Data Processing не оцениваются.",
  "A namespace's saving assumes that nodes are removed as its requests shrink.":
    "Экономия на пространстве имён предполагает, что вслед за запросами сократится и число узлов.",
};

package toolindex

import (
	"slices"
	"strings"

	"yclens/internal/words"
)

// ReadOnlyNote is what to tell a model whose search has Result.WantsChange.
const ReadOnlyNote = "This service is read-only: it cannot create, change or delete anything in the cloud, only show its state."

var (
	// Verbs that request a change when they start a clause.
	changeVerbs = strings.Fields(`create delete remove destroy drop terminate kill purge wipe erase nuke tear stop start restart
		reboot shut shutdown power launch provision deploy redeploy resize upgrade downgrade update modify edit
		change rename move migrate attach detach mount unmount add grant revoke assign unassign rotate renew reissue
		enable disable turn switch unblock close increase decrease raise extend shrink downsize restore rollback roll
		release set configure install upload invoke spin reset clean invite pause resume suspend apply
		создать удалить снести убить грохнуть стереть остановить запустить перезапустить перезагрузить ребутнуть выключить
		включить отключить погасить поднять развернуть задеплоить выкатить откатить увеличить уменьшить расширить обновить
		изменить поменять сменить переименовать перенести переместить подключить отсоединить добавить выдать отозвать
		назначить ротировать продлить выпустить перевыпустить заблокировать закрыть восстановить освободить настроить
		установить сбросить почистить очистить пригласить разрешить запретить пополнить убрать отмасштабировать`)
	// Russian imperatives, which request a change wherever they stand; the polite form adds -те.
	imperatives = strings.Fields(`создай удали снеси убей грохни сотри останови запусти перезапусти перезагрузи ребутни
		рестартани выключи включи отключи выруби погаси потуши подними разверни задеплой выкати откати увеличь уменьши расширь
		обнови измени поменяй смени переименуй перенеси перемести подключи отсоедини добавь отзови назначь ротируй продли
		выпусти перевыпусти заблокируй закрой восстанови освободи настрой установи почисти очисти пригласи разреши запрети
		пополни убери отмасштабируй забери заведи`)
	// Verbs that request a change only with certain objects: "open port 22", but not "open the page".
	verbsWithObjects = []struct{ verbs, objects []string }{
		{strings.Fields("open открой открыть"), strings.Fields("port порт доступ")},
		{strings.Fields("allow deny block"), strings.Fields("port traffic ssh access ip user")},
		{strings.Fields("scale bump expand"), strings.Fields("up down out to disk volume")},
		{strings.Fields("give выдай дай дать"), strings.Fields("access role роль доступ права админку")},
		{strings.Fields("make take сделай сделать"), strings.Fields("snapshot backup public private снапшот снимок бэкап публичным приватным")},
	}
	// Words that may come before the verb of a change request.
	leadIns = strings.Fields(`please pls can could would will you i we d need want like to let s us me just now go ahead help
		hey hi ok kindly пожалуйста надо нужно необходимо хочу хотим можешь можете прошу давай помоги мне нам я мы ты срочно`)
	// Before one of these words, a verb is really a noun ("change history") or is about the answer ("create a report").
	nounMarkers = strings.Fields(`history log logs in of me time date notes status events points channel vs versus
		report chart graph summary list forecast breakdown overview total result results rules
		отчет график сводку список прогноз разбивку итог результат`)
	// A sentence with one of these asks about a change and does not request it.
	questions = strings.Fields(`how what which who why when where как что кто почему когда какие какой где чем`)
)

// wantsChange distinguishes a change request ("stop the VM") from a question about a change ("who stopped it", "how to stop it").
func wantsChange(query string) bool {
	for sentence := range strings.FieldsFuncSeq(query, func(r rune) bool { return strings.ContainsRune(".!?;:\n", r) }) {
		if requestsChange(words.Split(strings.ReplaceAll(sentence, ",", " and "))) {
			return true
		}
	}
	return false
}

func requestsChange(sentence []string) bool {
	atClauseStart, asking := true, false
	for i, word := range sentence {
		rest := slices.DeleteFunc(slices.Clone(sentence[i+1:min(i+6, len(sentence))]), isArticle)
		word = strings.TrimSuffix(word, "те")
		switch {
		case len(rest) > 0 && (slices.Contains(nounMarkers, rest[0]) || word == "add" && rest[0] == "up"):
		case slices.Contains(imperatives, word):
			return true
		case atClauseStart && !asking && len(rest) > 0 && (slices.Contains(changeVerbs, word) || changesObject(word, rest)):
			return true
		}
		asking = asking || slices.Contains(questions, word) || word == "can" && len(rest) > 0 && rest[0] != "you"
		atClauseStart = word == "and" || word == "then" || word == "и" || atClauseStart && slices.Contains(leadIns, word)
	}
	return false
}

func isChangeVerb(word string) bool {
	return slices.Contains(changeVerbs, word) || slices.Contains(imperatives, strings.TrimSuffix(word, "те"))
}

func isArticle(word string) bool { return word == "a" || word == "an" || word == "the" }

func changesObject(verb string, rest []string) bool {
	for _, c := range verbsWithObjects {
		if slices.Contains(c.verbs, verb) {
			return slices.ContainsFunc(rest, func(word string) bool { return slices.Contains(c.objects, word) })
		}
	}
	return false
}

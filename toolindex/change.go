package toolindex

import (
	"slices"
	"strings"

	"yclens/internal/words"
)

// ReadOnlyNote is what to tell a model whose search has Result.WantsChange.
const ReadOnlyNote = "This service is read-only: it cannot create, change or delete anything. These tools only show the current state."

var (
	// Verbs that order a change when they open a clause.
	changeVerbs = strings.Fields(`create delete remove destroy drop terminate kill purge wipe erase stop start restart
		reboot shut shutdown power launch provision deploy redeploy resize scale upgrade downgrade update modify edit
		change rename move migrate attach detach mount unmount add grant revoke assign unassign rotate renew reissue issue
		enable disable turn block unblock close increase decrease raise extend expand shrink restore rollback roll release
		set configure install upload invoke spin reset clean invite allow deny pause resume suspend apply
		создать удалить снести убить грохнуть стереть остановить запустить перезапустить перезагрузить ребутнуть выключить
		включить отключить погасить поднять развернуть задеплоить выкатить откатить увеличить уменьшить расширить обновить
		изменить поменять сменить переименовать перенести переместить подключить отсоединить добавить выдать отозвать
		назначить ротировать продлить выпустить перевыпустить заблокировать закрыть восстановить освободить настроить
		установить сбросить почистить очистить пригласить разрешить запретить пополнить убрать отмасштабировать`)
	// Russian imperatives, which are an order wherever they stand; the polite form adds -те.
	imperatives = strings.Fields(`создай удали снеси убей грохни сотри останови запусти перезапусти перезагрузи ребутни
		выключи включи отключи погаси потуши подними разверни задеплой выкати откати увеличь уменьши расширь обнови измени
		поменяй смени переименуй перенеси перемести подключи отсоедини добавь отзови назначь ротируй продли выпусти
		перевыпусти заблокируй закрой восстанови освободи настрой установи сбрось почисти очисти пригласи разреши запрети
		пополни убери отмасштабируй забери`)
	// Words that may come before the verb of an order.
	leadIns = strings.Fields(`please pls can could would will you i we d need want like to let s us me just now go ahead help
		hey hi ok kindly пожалуйста надо нужно необходимо хочу хотим можешь можете прошу давай помоги мне нам я мы ты срочно`)
	// After these a verb is a noun ("change history"), or asks for a reading ("add up", "update me").
	readings = strings.Fields(`history log logs in of me time date notes status events`)
)

// wantsChange tells an order ("stop the VM") from a question about one ("who stopped it", "how to stop it").
func wantsChange(query string) bool {
	for sentence := range strings.FieldsFuncSeq(query, func(r rune) bool { return strings.ContainsRune(".!?;:\n", r) }) {
		if ordersChange(words.Split(strings.ReplaceAll(sentence, ",", " and "))) {
			return true
		}
	}
	return false
}

func ordersChange(sentence []string) bool {
	opening, asksHow := true, false
	for i, word := range sentence {
		if slices.Contains(imperatives, strings.TrimSuffix(word, "те")) {
			return true
		}
		if opening && !asksHow && slices.Contains(changeVerbs, word) && !isReading(sentence[i:]) {
			return true
		}
		asksHow = asksHow || word == "how" || word == "как"
		opening = word == "and" || word == "then" || word == "и" || opening && slices.Contains(leadIns, word)
	}
	return false
}

func isReading(clause []string) bool {
	return len(clause) == 1 || slices.Contains(readings, clause[1]) || clause[0] == "add" && clause[1] == "up"
}

package words

import (
	"slices"
	"strings"
	"testing"
)

func TestFormsOfAWordShareOneTerm(t *testing.T) {
	for _, forms := range []string{
		"список списка списки списков", "снимок снимка снимков", "виртуалка виртуалок виртуалками",
		"настройка настроек", "узел узла узлов", "лимит лимита лимитов", "система систем системами",
		"сертификат сертификата сертификатов", "счёт счет счета СЧЕТОВ", "правило правил правилам",
		"память памяти", "подсеть подсети подсетей", "бакет бакета бакетов", "за́пись запись",
		"cluster сluster clusters Clustеr", "кластер клaстер", "VM VMs vms VМ", "spend spent spending", "IP IPs",
	} {
		if terms := slices.Compact(Terms(forms)); len(terms) != 1 {
			t.Errorf("%s: terms %q", forms, terms)
		}
	}
}

func TestDifferentWordsStayApart(t *testing.T) {
	for _, pair := range []string{"правило право", "домен дом", "container contain", "balancer balance", "on off"} {
		if terms := slices.Compact(Terms(pair)); len(terms) != 2 {
			t.Errorf("%s: terms %q", pair, terms)
		}
	}
}

func TestTokens(t *testing.T) {
	for text, want := range map[string]string{
		"get_user_info":             "get user info",
		"getHTTPRouter":             "gethttprouter get http router",
		"PostgreSQL and ClickHouse": "postgresql clickhouse",
		"k8s-кластер, IPv6":         "k8s кластер ipv6",
		"Kafkaтопики":               "kafka топики",
		"the VM is not on":          "vm not on",
		"у нас не работает":         "не работает",
		"\xff ?! ":                  "",
		strings.Repeat("a1", 1<<10): "",
	} {
		var got []string
		for _, token := range Tokens(text) {
			got = append(got, token.Word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}

func TestTransliteration(t *testing.T) {
	for got, want := range map[string]string{
		ToLatin("кибана"): "kibana", ToLatin("джира"): "jira", ToLatin("линукс"): "linux", ToLatin("фильтр"): "filtr",
		ToCyrillic("podseti"): "подсети", ToCyrillic("zashchita"): "защита",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConceptsJoinSlangAndLanguages(t *testing.T) {
	for text, want := range map[string]string{
		"виртуалок": "~vm", "виртуальных машинах": "~vm", "ВМки": "~vm", "в кубере": "~kubernetes",
		"бакетов": "~bucket", "группами безопасности": "~security_group",
	} {
		count := 0
		for _, c := range Concepts(Tokens(text)) {
			if c.Term == want {
				count++
			}
		}
		if count != 1 {
			t.Errorf("%s names %s %d times", text, want, count)
		}
	}
}

func TestEveryWordingNamesItsConcept(t *testing.T) {
	for line := range Lines(vocabularyFile) {
		texts := strings.Split(line, ", ")
		concept := ConceptMark + strings.ReplaceAll(texts[0], " ", "_")
		for _, text := range texts {
			if !slices.ContainsFunc(Concepts(Tokens(text)), func(c Concept) bool { return c.Term == concept }) {
				t.Errorf("%q does not give %s", text, concept)
			}
		}
	}
}

func BenchmarkAnalyze(b *testing.B) {
	b.SetBytes(int64(len(vocabularyFile)))
	for b.Loop() {
		Concepts(Tokens(vocabularyFile))
	}
}

func TestHintsGoOneWay(t *testing.T) {
	if got := Hints(Tokens("invite my teammates")); !slices.Contains(got, Concept{"~user", 1, 2}) {
		t.Errorf("a teammate is not taken for a user: %v", got)
	}
	if got := Hints(Tokens("user")); len(got) > 0 {
		t.Errorf("user hints at %v", got)
	}
}

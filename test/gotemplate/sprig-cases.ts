import { lines, pipelines } from './oracle.js';

export const sprigCases = {
  strings: pipelines`
    hello ; trim " \t\u00a0a b\u0085\n" ; trim "\ufeffa\xa0" ; trim "à" ; trimAll "é-" "-éaé-" ; trimall "$" "$a" ; trimPrefix "a" "aab" ; trimSuffix "b" "abb" ; trimSuffix "" "a"
    trunc 1 "é" ; trunc -2 "abc" ; trunc -9 "abc" ; trunc 0 "a" ; substr 1 2 "abc" ; substr -1 2 "abc" ; substr 1 -1 "abc" ; substr 1 9 "abc" ; repeat 3 "ab"
    contains "b" "abc" ; hasPrefix "" "a" ; hasSuffix "c" "abc" ; plural "a" "b" 1 ; plural "a" "b" 0
    quote "\x01\x7f\u00a0é\xff\"\\\t😀\u200b\U000e0001" ; quote .nope ; quote 1 nil .million .list ; squote "it's" nil 1 ; cat "a" nil 1 .list
    indent 2 "a\n\nb\n" ; nindent 0 "a" ; replace "a" "$&$1" "banana" ; replace "" "-" "aé" ; replace "" "-" "" ; replace "aa" "b" "aaa"
    toString .nope ; toString .million ; toStrings .list ; toStrings 1 ; toStrings nil ; join "," .list ; join "," "a" ; join "," .nope ; join "" (until 3)
    split "," "a,b," ; split "" "aé" ; splitn "," 2 "a,b,c" ; splitn "," 0 "a" ; splitn "" 2 "abc" ; splitList "," "" ; splitList "" "" ; splitList "ab" "1ab2"`,
  words: pipelines`
    upper "ßéǆᾳ\xff" ; lower "İΣΑΣ" ; title "a-b c_d 1x é’t ǆ a.b" ; untitle "Ab CD É-F" ; swapcase "aB ǆǅ é1" ; nospace " a\tb é" ; nospace "é" ; initials "ab  c-d é"
    camelcase "http_server" ; camelcase "_a__b-c d_" ; camelcase "some_HTTP_thingX" ; camelcase "ABC" ; camelcase "__" ; camelcase "a" ; camelcase ""
    snakecase "HTTPServer" ; snakecase "NoHTTPS" ; snakecase "GO PATH-x" ; snakecase "http2xx" ; snakecase "HTTP20xOK" ; snakecase "Duration2m3s" ; snakecase "Bld4Floor3rd"
    kebabcase "a.bC_d" ; kebabcase "ipV4" ; kebabcase "a1_b" ; kebabcase "a$b+C" ; kebabcase "ÉcoleÉté中文x" ; kebabcase "a._b"
    abbrev 5 "hello world" ; abbrev 3 "hello" ; abbrevboth 5 10 "1234 5678 9123" ; abbrevboth 6 8 "abcdefghijklmnopqrstuvwxyz" ; abbrevboth 99 7 "abcdefghijk"
    wrap 5 "a long sentence  with words" ; wrap 0 "a b" ; wrapWith 3 "|" "abcdefg hi  j" ; wrapWith 2 "" "abc"`,
  numbers: pipelines`
    int "1.5" ; int "12Mi" ; int "1.0" ; int "010" ; int "0x1f" ; int "1_0" ; int "+1" ; int " 1" ; int "1." ; int true ; int .half ; int -1.9 ; int nil ; int .list
    int64 "9223372036854775807" ; int64 "9223372036854775808" ; int64 1e18 ; atoi "010" ; atoi "x" ; atoi "99999999999999999999" ; toDecimal "0777" ; toDecimal 8
    float64 "1e3" ; float64 "0x1p2" ; float64 "1_0" ; float64 "x" ; float64 "1e999" ; float64 true ; float64 ".5" ; float64 "Infinity"
    add ; add 1.9 1.9 "2" ; add 9007199254740992 1 ; add 9223372036854775807 1 ; add1 .n ; sub 1 3 ; mul 4294967296 4294967297 ; mul 0 -1 ; div -7 2 ; div 1 -2 ; mod -7 2 ; mod -2 2
    max 1 "3" 2.5 ; biggest 1 ; min 1 -9007199254740993 ; maxf 1 2.5 ; minf 1 "0.5" ; ceil 1.1 ; ceil -0.5 ; floor "1.9" ; round -2.5 0 ; round 2.5 0 ; round 123.555 2 ; round 1234 -2 ; round 1.3 0 0.2
    addf 0.1 0.2 ; addf ; add1f 0.1 ; subf 0.3 0.1 ; mulf 1.1 1.1 "3" ; divf 1 3 ; divf -2 3 ; divf 1e-20 3 ; divf 10 4 2 ; mulf 1e300 1e300
    until 3 ; until -2 ; until 0 ; untilStep 1 10 4 ; untilStep 5 0 -2 ; untilStep 0 5 0 ; untilStep 0 5 -1 ; seq ; seq 3 ; seq 0 ; seq 2 -1 ; seq 0 3 10 ; seq 9 -4 0 ; seq 9 1 0 ; seq 1 2 3 4`,
  choices: pipelines`
    default 1 .no ; default 1 .zero ; default 1 .bare ; default 1 .s ; default 1 ; empty .none ; empty (toDate "" "x") ; coalesce .nope 0 "a" ; coalesce ; all 1 "" ; all ; any 0 1 ; ternary 1 2 .no
    typeOf nil ; typeIs "float64" .n ; typeIsLike "semver.Version" (semver "1") ; kindOf nil ; kindOf (semver "1") ; kindOf (toDate "" "") ; kindIs "slice" (until 1) ; kindIs "map" .map
    deepEqual .map (deepCopy .map) ; deepEqual 1 (int64 1) ; deepEqual (list "a") (splitList "," "a") ; deepEqual list (rest list) ; deepEqual (semver "1") (semver "2") ; deepEqual nil .nope`,
  lists: pipelines`
    list ; tuple 1 nil ; append (until 1) "a" ; mustAppend list 1 ; push list 1 ; mustPush list 1 ; prepend .list 0 ; mustPrepend list 0 ; concat (list 1) (until 2) ; concat list ; concat
    first .list ; mustFirst list ; last .list ; mustLast list ; rest .list ; mustRest list ; rest (list 1) ; initial .list ; mustInitial list ; reverse (until 3) ; mustReverse list
    compact (list 0 "" nil 1 list) ; mustCompact list ; uniq (list 1 1.0 1 "1" nil nil .map .map (int64 1)) ; mustUniq list ; without .list 1 nil "x" ; mustWithout (until 3) 1
    has 5 (list .n) ; has .map (list .map) ; mustHas 1 nil ; slice .list 1 ; slice (until 5) 1 "3" ; mustSlice list 3 ; slice .list ; chunk 2 (until 5) ; mustChunk 2 list
    sortAlpha (list 10 9 nil "B" "a") ; sortAlpha 1 ; sortAlpha nil`,
  maps: [
    ...pipelines`
      dict ; dict "a" ; dict 1 2 nil 3 .million 4 ; get .map "x" ; get .map "nothing" ; get (.nope) "a" ; set dict "a" nil ; unset .map "a" ; unset (.nope) "a" ; hasKey .map "nothing" ; hasKey nil "a"
      pluck "n" . .map .bare ; keys .map .order | sortAlpha ; keys ; values .map.a ; pick .map "n" "x" ; omit .map "a" ; omit (.nope) ; dig "a" "b" "c" 0 .map ; dig "x" "y" 0 .map ; dig "nothing" 0 .map
      merge (dict "a" false "b" 0 "c" "" "d" nil "e" list "f" dict "g" 1) (dict "a" 1 "b" 1 "c" 1 "d" 1 "e" 1 "f" 1 "g" 2 "h" nil)
      mergeOverwrite (dict "a" 1 "b" 1 "c" 1 "d" 1 "e" (list 1) "f" (dict "x" 1) "g" 1) (dict "a" false "b" 0 "c" "" "d" nil "e" list "f" dict "g" dict "h" nil)
      mustMerge (dict "a" (dict "b" 1) "c" 1 "d" (list 1)) (dict "a" (dict "b" 2 "x" 3) "c" (dict "y" 1) "d" (list 2 3))
      mustMergeOverwrite (dict "a" (dict "b" 1) "c" (dict "z" 1) "d" (dict "z" 1)) (dict "a" (dict "b" nil) "c" 1 "d" (list 1))
      merge (.nope) .map ; merge (.nope) (.nope) ; merge .map (.nope) ; deepCopy (split "," "a") ; mustDeepCopy .list ; deepCopy (rest list)`,
    ...lines`
      {{ $d := merge dict .map }}{{ $_ := set $d.a "x" 1 }}{{ .map }}
      {{ $d := deepCopy .map }}{{ $_ := set $d.a "x" 1 }}{{ .map }}
      {{ $d := merge dict .map (dict "a" (dict "y" 1)) }}{{ .map }}
      {{ $l := splitList "," "b,a" }}{{ sortAlpha $l }}{{ $l }}`,
  ],
  encodings: pipelines`
    b64enc "é\xff" ; b64dec "w6k=" ; b64dec "YQ=\n=\n" ; b64dec "YQ" ; b64dec "YQ=" ; b64dec "Y===" ; b64dec "YW Jj" ; b64dec "YQ==YQ==" ; b64dec "YQ=a" ; b64dec "-_-_" ; b64dec "YR=="
    b32enc "" ; b32enc "abcdef" ; b32dec "MFRGGZDFMY======" ; b32dec "MFRGG" ; b32dec "mf======" ; b32dec "MFR=====" ; b32dec "MF==" ; b32dec "MF=====A"
    sha1sum "é" ; sha256sum "\xff" ; sha512sum "" ; adler32sum "hello é"
    upper "a\xe2\x82é\xff" ; toJson "<>&\u2028\x7f\b\f\x01\xffé" ; mustToJson .order ; toRawJson "<>&\u2029" ; mustToRawJson .million ; toPrettyJson . ; mustToPrettyJson list ; toJson (list 1e21 1e-7 1e-6 -0.0) ; toPrettyJson 1i
    fromJson "{\"a\":[1,2.5e3,null,true],\"a\":{\"__proto__\":1}}" ; mustFromJson " \"\\u00e9\\ud83d\\ude00\\ud83d\\n\\/\xff\" " ; mustFromJson "12345678901234567890" ; mustFromJson "[-0, {}, []]"`,
  paths: pipelines`
    base "a/b/" ; base "" ; base "//" ; dir "a/b/" ; dir "a" ; dir "/a" ; clean "a//./b/../../.." ; clean "" ; clean "/../a/" ; clean "./" ; ext "a.b/c" ; ext ".a" ; ext "a.tar.gz" ; isAbs "/a"
    osBase "a/b" ; osDir "a/b" ; osClean "a/." ; osExt "a.b" ; osIsAbs "a"`,
  urls: pipelines`
    urlParse "HTTPS://us%65r:p@ss@Host:80/a%20b/../c?q=%zz#f%20g" ; urlParse "mailto:a@b?x" ; urlParse "host:8080" ; urlParse "//[::1]:80" ; urlParse "a/b:c" ; urlParse "" ; urlParse "file:///a"
    urlParse "postgres://a:1,b:2/db" ; urlParse "///a" ; urlParse "http://é/é" ; urlParse "http://[fe80::1%25en0]/" ; urlParse "http://@a:"
    urlJoin (urlParse "https://u:p%40@h:1/a b/é?q=1#x y") ; urlJoin (dict "host" "h" "path" "p?") ; urlJoin (dict "scheme" "s" "opaque" "o") ; urlJoin (dict "path" "a:b") ; urlJoin (dict "scheme" "s" "path" "p") ; urlJoin dict
    getHostByName "localhost"`,
  patterns: pipelines`
    regexMatch "(?i)^É$" "é" ; regexMatch "^[[:digit:]]+\\z" "12" ; regexMatch "[\\w-.]\\_" "-_" ; regexMatch "^.$" "😀" ; regexMatch "\\s" "\u00a0" ; regexMatch "a(?=b)" "ab" ; regexMatch "a$" "a\n" ; mustRegexMatch "\\pL" "é"
    regexFind "[0-9]+" "é12" ; mustRegexFind "x" "a" ; regexFindAll "." "a😀\xffb" -1 ; regexFindAll "a*" "baac" -1 ; mustRegexFindAll "a" "aaa" 2 ; regexFindAll "x" "a" -1 ; regexFindAll "a" "a" 0
    regexReplaceAll "a*" "baac" "-" ; regexReplaceAll "(a)(x)?" "éab" "$1x §{1}x $2 $0 $$ $ §{ $9 $01" ; mustRegexReplaceAll "(?P<n>a)(?<m>b)" "ab" "$m§{n}$constructor" ; regexReplaceAll "" "é😀" "-"
    regexReplaceAll "(?m)^" "a\nb\n" ">" ; regexReplaceAll "\\b" "a b" "|" ; regexReplaceAllLiteral "a" "aba" "$0" ; mustRegexReplaceAllLiteral "(?U)a+" "aa" "x"
    regexSplit "(,)" "a,b," -1 ; regexSplit "" "abc" -1 ; regexSplit "," "a,b,c" 2 ; regexSplit "," "" -1 ; regexSplit "" "" -1 ; mustRegexSplit "a*" "baac" -1 ; regexSplit "," "a" 0 ; regexSplit "," ",a" 1 ; regexSplit "" "abc" 2
    regexQuoteMeta "a.b-c[é]$"`,
  versions: pipelines`
    semverCompare ">=1.20" "v1.25.0-gke.1" ; semverCompare ">=1.20-0" "v1.25.0-gke.1" ; semverCompare ">1.20" "1.20.5" ; semverCompare "<=1.20" "1.20.5" ; semverCompare "1.2 - 1.4 || ^3" "1.4.9"
    semver "v1.02" ; semver "1.2.3-a.1+b" ; (semver "v1.2").Original ; (semver "1.2.3").Major ; (semver "1.2.3").Patch ; (semver "1-a+b").Prerelease ; (semver "1+b").Metadata ; (semver "1.2.3").String
    (semver "1.2.3-a").IncPatch ; (semver "1.2.3").IncMinor.IncMajor ; (semver "1").SetPrerelease "x" ; (semver "1").SetMetadata "x" ; semver "2" | (semver "1").Compare ; (semver "1").LessThan (semver "2") ; (semver "1").Equal (semver "1+a")`,
  dates: pipelines`
    date "2006-01-02T15:04:05Z07:00 MST" 1700000000 ; htmlDate 0 ; htmlDateInZone (int64 0) "America/Lima" ; date_in_zone "15 MST" 0 "Nowhere/Land" ; dateInZone "15" 0 "asia/tokyo" ; dateInZone "2006" 99999999999999 "UTC"
    dateInZone "Mon Monday Jan January Janet Month 1 01 2 _2 02 __2 002 3 03 15 4 04 5 05 06 2006 _2006 PM pm .000 ,999 .00x -07 -0700 -07:00:00 Z07 Z070000 é" 1704423845 "Asia/Kolkata"
    dateInZone "15:04 MST -0700" 1720000000 "Europe/Berlin" ; dateInZone "15:04 MST" 1700000000 "America/New_York" ; dateInZone "MST" 1720000000 "Europe/London" ; dateInZone "MST" 1700000000 "Asia/Tokyo"
    dateInZone "MST" 1700000000 "America/Sao_Paulo" ; dateInZone "MST" 1700000000 "Asia/Shanghai" ; dateInZone "MST" 1700000000 "Australia/Sydney" ; dateInZone "MST" 1700000000 "Asia/Dubai" ; dateInZone "15 MST" 0 "Etc/GMT+5"
    toDate "2006-01-02" "2024-02-29" ; toDate "2006-01-02" "2023-02-29" ; toDate "2006-01-02T15:04:05Z07:00" "2024-01-02T03:04:05.678+05:30" ; mustToDate "Jan _2 06 3:04PM MST" "feb  3 69 12:05AM XYZ" ; toDate "2006 002" "2024 060"
    toDate "15:04:05.000" "01:02:03.450" ; toDate "Monday 2 January" "Friday 5 March" ; toDate "2006-01-02Z07:00" "2024-01-02Z" ; toDate "2006" "2024x" ; toDate "1/2" "0/1" ; toDate "15 MST" "01 GMT+3"
    toDate "2006" "2024" | dateModify "-1.5h" ; toDate "2006" "2024" | date_modify "1d" ; toDate "2006" "2024" | mustDateModify "1h2m3s4ms5us6ns" ; toDate "2006" "2024" | must_date_modify "0" ; toDate "2006" "1960" | unixEpoch
    (toDate "2006" "2024").Unix ; (toDate "2006" "2024").Month ; (toDate "2006" "2024").Weekday ; (toDate "2006" "2024").Month | int ; (toDate "2006" "2024").UTC.Year ; (toDate "2006" "2024").AddDate 1 -14 45 ; (toDate "2006" "2024").Format "Jan"
    (toDate "2006" "2024").Sub (toDate "2006" "2023") ; ((toDate "2006" "2024").Sub (toDate "2006" "2023")).Hours ; (toDate "2006" "2024").Add 1500 ; (toDate "2006" "2024").After (toDate "" "x") ; (toDate "" "x").IsZero ; (toDate "4" "31").Round 3600000000000
    duration "3700" ; duration 5 ; duration .n ; duration (int64 -61) ; durationRound "2h10m" ; durationRound "1h" ; durationRound "-2400h" ; durationRound (int64 5000000000) ; durationRound "x" ; ago (toDate "" "x") ; now | kindOf`,
  secrets: pipelines`
    derivePassword 1 "long" "pässword" "user" "example.com" ; derivePassword 2 "maximum" "pässword" "user" "a" ; derivePassword 1 "nope" "a" "b" "c"
    encryptAES "k" "é secret" | decryptAES "k" ; encryptAES "k" "" ; decryptAES "k" "" ; htpasswd "a:b" "c" ; bcrypt (repeat 73 "a") ; bcrypt "a" | trunc 7 ; genPrivateKey "nope"
    randAlphaNum 9 | regexMatch "^[a-zA-Z0-9]{9}$" ; randAlpha 9 | regexMatch "^[a-zA-Z]{9}$" ; randNumeric 9 | regexMatch "^[0-9]{9}$" ; randAscii 99 | regexMatch "^[ -~]{99}$" ; randAlpha 0 ; randAlpha -1
    randBytes 4 | b64dec | len ; randInt 3 4 ; uuidv4 | regexMatch "^[0-9a-f-]{14}4[0-9a-f-]{21}$" ; shuffle "aéb" | splitList "" | sortAlpha`,
};

export const sprigRefusals = pipelines`
  repeat -1 "a" ; indent -1 "a" ; substr 2 1 "abc" ; substr 4 9 "abc" ; substr -1 9 "a" ; b64enc 1 ; div 1 0 ; mod 1 0 ; divf 1 0 ; addf (float64 "nan") ; round 1 .n ; until .n
  append nil 1 ; append "a" 1 ; first .nope ; last .map ; rest 1 ; concat list nil ; has 1 "a" ; uniq nil ; without nil 1 ; slice .list 3 1 ; slice .list 0 9 ; slice "abc" 1 ; chunk 0 .list ; compact nil
  set (.nope) "a" 1 ; get .map 1 ; dig "a" .map ; dig "n" "x" 0 .map ; dig "nothing" "x" 0 .map ; dig 1 0 .map ; dig "a" 0 nil ; merge .map .nope ; merge .list .map ; deepCopy nil ; keys .s
  mustFromJson "{" ; mustFromJson "1e999" ; mustToJson 1i ; toRawJson (float64 "inf") ; mustToPrettyJson (float64 "nan")
  regexFind "a(?=b)" "a" ; mustRegexMatch "(" "a" ; regexReplaceAll "\\1" "a" "" ; regexSplit "[" "" 0 ; regexFindAll "a{1001}" "" 0
  semver "latest" ; semver "1.2.3.4" ; semver "1.0.0-01" ; semverCompare "" "1" ; semverCompare ">=1" "x" ; semverCompare ">1<2" "1" ; (semver "1").Major 1 ; (semver "1").Compare "1"
  urlParse ":a" ; urlParse "http://a b" ; urlParse "http://a:b" ; urlParse "%zz" ; urlParse "1:2" ; urlParse "a\n" ; urlParse "http://[a]" ; urlJoin (dict "host" 1)
  mustToDate "2006" "x" ; mustDateModify "1d" now ; dateModify "1h" 5 ; unixEpoch "a" ; randInt 1 1 ; randBytes -1 ; decryptAES "k" "YQ==" ; derivePassword (int 1) "pin" "a" "b" "c"
  genSelfSignedCert "a" (list "x") nil 1 ; genSelfSignedCert "a" nil (list 1) 1 ; genSelfSignedCert "a" nil (splitList "," "a") 1 ; genSelfSignedCert "a" nil (list "é") 1 ; genSignedCert "a" nil nil 1 dict
  genCAWithKey "a" 1 "x" ; genCA "a" .n ; buildCustomCert "YQ==" "YQ==" ; genSelfSignedCertWithKey "a" nil nil 1 "x" ; genSignedCertWithKey "a" nil nil 1 nil "x"`;

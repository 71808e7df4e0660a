-- How the text of a cell becomes a value. Each macro gives NULL for text that is not of its kind.

CREATE MACRO filled(v) AS CASE
    WHEN v IS NULL OR list_contains(getvariable('missing'), lower(trim(v))) THEN NULL
    ELSE nullif(trim(v), '')
END;

-- A cell that its file stores as a number: see TYPED in source.py.
CREATE MACRO typed(v) AS starts_with(v, chr(1));

CREATE MACRO written(v) AS coalesce(ltrim(v, chr(1)), '');

CREATE MACRO percent(v) AS contains(v, '%');

CREATE MACRO currency(v) AS regexp_extract(v, '[$€£¥₹]');

-- DuckDB reads 1_2 as twelve.
CREATE MACRO plain_number(v) AS CASE
    WHEN typed(v) THEN try_cast(v[2:] AS DOUBLE)
    WHEN NOT contains(v, '_') THEN try_cast(v AS DOUBLE)
END;

CREATE MACRO bare(v) AS regexp_replace(
    regexp_replace(replace(v, '−', '-'), '^\((.*)\)$|^(.*\d)-$', '-\1\2'),
    '^([+-]?)[$€£¥₹]?[\s\x{a0}]*(.*?)[\s\x{a0}\x{202f}]*[$€£¥₹%]?$', '\1\2'
);

-- With thousands in groups, a currency or percent sign, or an accountant's brackets or last minus.
CREATE MACRO dressed_number(v, pattern, marks, kept) AS CASE
    WHEN regexp_matches(v, '^[^\pL]*\d([^\pL]|[eE])*$') AND regexp_full_match(bare(v), pattern)
    THEN try_cast(translate(bare(v), marks || ' ''’' || chr(160) || chr(8239), kept) AS DOUBLE)
        / CASE WHEN percent(v) THEN 100 ELSE 1 END
END;

CREATE MACRO point_number(v) AS coalesce(plain_number(v), dressed_number(
    v, '[+-]?([1-9]\d{0,2}([, ''’\x{a0}\x{202f}]\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?', '.,', '.'
));

CREATE MACRO plain_comma_number(v) AS
    CASE WHEN typed(v) OR NOT contains(v, '.') THEN plain_number(replace(v, ',', '.')) END;

CREATE MACRO comma_number(v) AS coalesce(
    plain_comma_number(v),
    dressed_number(
        v, '[+-]?([1-9]\d{0,2}([. ''’\x{a0}\x{202f}]\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?', ',.', '.'
    )
);

-- The next few give a cell's text without what its column is known to add to a number.
CREATE MACRO unbounded(v) AS regexp_replace(v, '^[<>≤≥]=? ?(.*\d.*)$|^(.*\d) ?\+$', '\1\2');

CREATE MACRO unit_of(v) AS regexp_extract(v, '^[+-]?[\d.,]*\d ?([\pL°][\pL°/²³]{0,9})$', 1);

CREATE MACRO without_unit(v, unit) AS
    CASE WHEN unit_of(v) = unit THEN trim(left(v, length(v) - length(unit))) ELSE v END;

-- A time of day or a duration: 13:47, 1:47:05 PM, or 2 days, 3:00:00.
CREATE MACRO span(v) AS regexp_extract(
    upper(v), '^(?:(\d+) DAYS?,? ?)?(?:(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)? ?([AP]M)?)?$',
    ['days', 'h', 'm', 's', 'fraction', 'half']
);

CREATE MACRO or_zero(v) AS coalesce(try_cast(v AS DOUBLE), 0);

CREATE MACRO hours(t, unit) AS CASE WHEN t.days || t.h != '' THEN 24 * or_zero(t.days) + CASE
    WHEN t.s = '' AND (unit = 'm:s' OR t.fraction != '')
    THEN or_zero(t.h) / 60 + or_zero(t.m || t.fraction) / 3600
    ELSE or_zero(t.m) / 60 + or_zero(t.s || t.fraction) / 3600 + CASE t.half
        WHEN 'AM' THEN or_zero(t.h) % 12 WHEN 'PM' THEN or_zero(t.h) % 12 + 12 ELSE or_zero(t.h)
    END
END END;

-- 2h 30m, 2 hr or 30 min. Its `h` or `m` is empty where the cell has none.
CREATE MACRO worded_span(v) AS
    regexp_extract(lower(v), '^(?:(\d+) ?h(?:rs?)?)? ?(?:(\d+) ?m(?:ins?)?)?$', ['h', 'm']);

CREATE MACRO worded_hours(t) AS CASE WHEN t.h || t.m != '' THEN or_zero(t.h) + or_zero(t.m) / 60 END;

CREATE MACRO in_hours(v, unit) AS
    coalesce(chr(1) || coalesce(hours(span(v), unit), worded_hours(worded_span(v))), v);

CREATE MACRO clock(v) AS regexp_extract(v, '\d{1,2}:\d{2}(:\d{2})?( ?[AaPp][Mm])?$');

CREATE MACRO calendar(v) AS trim(regexp_replace(
    regexp_replace(left(v, length(v) - length(clock(v))), '(\d)(st|nd|rd|th)', '\1'),
    '[ ,./-]+', ' ', 'g'
));

CREATE MACRO zoned(v) AS regexp_matches(v, ':\d\d(\.\d+)? ?(Z|[+-]\d[\d:]*|\pL{3}[\pL/_]*)$');

-- A month or a quarter stands for its first day: 2024-03, 03/2024, Mar 2024, 2024Q1, Q1 2024.
-- So does an ISO week: 2024-W09.
CREATE MACRO period(v) AS CASE
    WHEN regexp_full_match(v, '\d{4}-?[Ww]\d\d')
    THEN try_strptime(v[:4] || ' ' || v[-2:] || ' 1', '%G %V %u')
    WHEN regexp_full_match(v, '(1[6-9]|2[01])\d\d[ -]?[Qq][1-4]|[Qq][1-4][ -]?(1[6-9]|2[01])\d\d')
    THEN make_date(
        try_cast(regexp_extract(regexp_replace(v, '[Qq].', ''), '\d+') AS INT),
        3 * try_cast(regexp_extract(v, '[Qq](.)', 1) AS INT) - 2, 1
    )
    WHEN regexp_full_match(v, '(1[6-9]|2[01])\d\d[/M-]\d\d|(\d\d?[/-]|\pL{3,9}[ -])(1[6-9]|2[01])\d\d')
    THEN try_strptime(calendar(v), ['%Y %m', '%YM%m', '%m %Y', '%b %Y', '%B %Y'])
END;

-- Days since 1970, in UTC if there is a zone. Year-first dates and named months read the same in
-- either order. A cast to TIMESTAMP would drop a zone, or PM, in silence.
CREATE MACRO days(v, short_year, long_year) AS CASE
    WHEN regexp_matches(v, '^\d{4}[-/]\d{1,2}[-/]\d+([ T][\d:.]+)?$')
        AND try_cast(v AS TIMESTAMP) IS NOT NULL
    THEN epoch(try_cast(v AS TIMESTAMP))
    WHEN regexp_matches(v, '^\d{4}[-/]') AND zoned(v)
    THEN epoch(try_cast(regexp_replace(v, ' ([+-])', '\1') AS TIMESTAMPTZ))
    WHEN period(v) IS NOT NULL THEN epoch(period(v))
    WHEN regexp_matches(v, '\d[ ,./-].*\d\d|^\pL+[ ./-]+\d')
    THEN epoch(try_strptime(calendar(v), [
        short_year, long_year, '%Y %m %d', '%d %b %y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'
    ])) + CASE WHEN clock(v) = '' THEN 0 ELSE epoch(try_strptime(
        replace(clock(v), ' ', ''), ['%H:%M', '%H:%M:%S', '%I:%M%p', '%I:%M:%S%p']
    )::TIME) END
END / 86400;

CREATE MACRO day_first(v) AS days(v, '%d %m %y', '%d %m %Y');

-- Nobody writes the month first with dots.
CREATE MACRO month_first(v) AS CASE
    WHEN regexp_matches(v, '^\d+\.') THEN day_first(v) ELSE days(v, '%m %d %y', '%m %d %Y')
END;

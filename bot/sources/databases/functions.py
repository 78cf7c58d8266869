"""The functions that a query may call. Each only computes a value from its arguments or from the clock."""

import re

AGGREGATES = frozenset(
    """
    any_value approx_count_distinct array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count count_big count_if
    covar_pop covar_samp every group_concat grouping listagg max median min mode percentile_cont percentile_disc
    regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy std stddev stddev_pop
    stddev_samp stdev string_agg sum total var_pop var_samp variance""".split()  # noqa: SIM905
)
_WINDOWS = "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number"
_NUMBERS = """
    abs acos asin atan atan2 cbrt ceil ceiling cos cot degrees div exp floor gcd lcm ln log log10 log2 mod pi pow power
    radians rand random round sign sin sqrt tan trunc truncate width_bucket"""
_TEXT = """
    ascii btrim char char_length character_length charindex chr concat concat_ws elt field find_in_set format hex
    initcap instr lcase left len length like locate lower lpad ltrim md5 mid octet_length overlay position printf
    regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
    regexp_split_to_table regexp_substr replace reverse right rpad rtrim split_part starts_with strcmp string_to_array
    strpos substr substring substring_index to_number translate trim ucase unaccent unicode upper"""
CLOCK = frozenset(
    """curdate current_date current_time current_timestamp curtime getdate localtime localtimestamp now sysdate
    utc_date utc_time utc_timestamp current_datetime getutcdate now64 sysdatetime sysdatetimeoffset sysutcdatetime today
    yesterday""".split()  # noqa: SIM905
)
_TIMES = """
    adddate addtime age convert_tz date date_add date_bin date_format date_part date_sub date_trunc dateadd datediff
    datename datepart datetime datetrunc day dayname dayofmonth dayofweek dayofyear eomonth extract from_days
    from_unixtime hour isfinite julianday justify_days justify_hours justify_interval last_day make_date make_interval
    make_time make_timestamp make_timestamptz makedate maketime minute month monthname period_add period_diff quarter
    sec_to_time second str_to_date strftime subdate subtime time time_format time_to_sec timediff timestamp timestampadd
    timestampdiff timezone to_char to_date to_days to_timestamp unix_timestamp unixepoch week weekday weekofyear year
    yearweek"""
_STRUCTURES = """
    array array_length array_position array_to_string cardinality generate_series row unnest
    json_array_elements json_array_elements_text json_array_length json_contains json_each json_each_text json_extract
    json_extract_path json_extract_path_text json_keys json_length json_object_keys json_type json_typeof json_unquote
    json_valid json_value jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_each jsonb_each_text
    jsonb_extract_path jsonb_extract_path_text jsonb_object_keys jsonb_typeof"""
_CHOICES = "all any cast coalesce convert exists greatest if ifnull iif isnull least nullif nvl try_cast typeof"

_EVERYWHERE = CLOCK.union(
    AGGREGATES, *(names.split() for names in (_WINDOWS, _NUMBERS, _TEXT, _TIMES, _STRUCTURES, _CHOICES))
)

# Each name below is a pattern, in which `*` stands for any letters.
_WAREHOUSES = """
    add_months approx_* array_* contains* countif date_diff date_from_* decode ends_with endswith kurtosis max_by min_by
    nvl2 regexp_* skew* split startswith time_trunc to_json translate"""
_OWN = {
    "postgres": """array_lower array_remove array_upper date_subtract json_agg json_build_* jsonb_agg jsonb_build_*
        num_nonnulls num_nulls regexp_* string_to_table to_json to_jsonb jsonb_path_* jsonb?_object_agg
        levenshtein plainto_tsquery similarity to_tsquery to_tsvector (date|ts|tstz|num|int4|int8)range""",
    "mysql": """bin bit_count conv crc32 inet6?_aton inet6?_ntoa json_array json_arrayagg json_contains_path
        json_object json_objectagg json_overlaps json_query json_search microsecond ord sha[12] soundex to_seconds""",
    "sqlite": "glob json_array json_group_array json_group_object json_object",
    "duckdb": f"""{_WAREHOUSES} arg_max arg_min argmax argmin count_star datesub epoch* favg first fsum geomean
        histogram isnan isodow isoyear json_extract_string last list list_* mad make_* prefix product quantile*
        range str_split string_split* strip_accents strptime struct_extract struct_pack suffix time_bucket to_months
        to_weeks to_years try_strptime wavg weighted_avg""",
    "snowflake": f"""{_WAREHOUSES} booland_agg boolor_agg conditional_*_event convert_timezone datefromparts
        dayofweekiso div0 div0null editdistance equal_null flatten get get_path iff ilike is_null_value next_day
        nullifzero object_construct object_keys parse_json previous_day ratio_to_report rlike split_to_table square
        strtok time_slice timeadd timestamp_from_parts to_boolean to_decimal to_double to_numeric to_time
        to_timestamp_* to_varchar try_parse_json try_to_* weekiso yearofweek* zeroifnull""",
    "bigquery": f"""{_WAREHOUSES} datetime_* format_date format_datetime format_time format_timestamp generate_array
        generate_date_array generate_timestamp_array ieee_divide is_inf is_nan json_extract_* json_query*
        json_value_array logical_and logical_or offset ordinal parse_* range_bucket safe_* string struct time_add
        time_diff time_sub timestamp_* to_json_string unix_*""",
    "clickhouse": f"""{_WAREHOUSES} adddays addhours addminutes addquarters addweeks addyears addmonths
        any* argmax* argmin* array* assumenotnull avg* corr* count* covar* cut*
        datesub divide domain* empty extract* formatdatetime* formatreadable* fromunixtimestamp* grouparray*
        groupuniqarray* has hasall hasany ilike indexof intdiv* isnan isnotnull jsonextract* jsonhas laginframe
        leadinframe leftpad* lengthutf8 lowerutf8 makedate* map* match max* median* min* minus modulo multiif
        multiply notempty notilike notlike rightpad* tobool totypename
        parsedatetime* path plus position* quantile* range replace* retention round* sequence* splitby* stddev*
        substring* subtract*s sum* todate* todayof* todecimal* tofloat* tohour toint* toiso* tolastdayof* tominute
        tomonday tomonth toquarter torelative* tosecond tostartof* tostring totime* touint* tounixtimestamp* toweek
        toyear* toyyyy* topk* transform trim* tuple* uniq* upperutf8 var* windowfunnel""",
    "tsql": """approx_* choose date_bucket datediff_big datefromparts datetime2fromparts datetimefromparts isdate isjson
        isnumeric json_query parse patindex square stdevp str string_split stuff switchoffset todatetimeoffset
        try_convert try_parse var varp""",
}
_PATTERNS = {dialect: re.compile("|".join(names.replace("*", r"\w*").split())) for dialect, names in _OWN.items()}


def is_allowed(name: str, dialect: str) -> bool:
    own = _PATTERNS.get(dialect)
    return name.lower() in _EVERYWHERE or bool(own and own.fullmatch(name.lower()))

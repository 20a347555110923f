"""Between CEL's types, and from them to JSON; and how a function finds its overload."""

from cel_cases import assert_values, value_of

from swamp_core.cel.values import Maybe, NoValue

NOT_WHOLE, NOT_A_NUMBER = "{value} is not a whole number", "{value} is not a number"


def test_a_result_is_plain_json():
    assert_values({
        "[true, 1, 2u, 3.0, 3.5, null, 'a']": [True, 1, 2, 3, 3.5, None, "a"],
        r"b'a\xff'": "a\ufffd",
        "timestamp('2026-03-04T05:06:07.123456Z')": "2026-03-04T05:06:07.123Z",
        "[duration('90m'), duration('-1.5s')]": ["5400s", "-1.5s"],
        "[type(null), type([]), type({}), type(int)]": ["null", "list", "map", "type"],
        "{'a': [1.0 / 0.0]}": NoValue("it is not a finite number"),
    })  # fmt: skip
    assert type(value_of("1 + 1")) is int


def test_an_optional_among_the_names_is_plain_in_the_result():
    assert_values(
        {"held": {"some": 2, "none": None}}, held={"some": Maybe((2.0,)), "none": Maybe(())}
    )


def test_string_spells_a_scalar():
    assert_values({
        "[string('a'), string(true), string(-1), string(2u)]": ["a", "true", "-1", "2"],
        "[string(2.0), string(2.5), string(b'é')]": ["2", "2.5", "é"],
        r"string(b'\xff')": NoValue("the bytes are not UTF-8 text"),
        "string(1.0 / 0.0)": NoValue("it is not a finite number"),
    })  # fmt: skip


def test_int_and_uint_take_whole_numbers_in_text_and_cut_off_a_fraction():
    assert_values({
        "[int('12'), int(' -3 '), int('+4'), int(2.9), int(-2.9), int(true)]":
            [12, -3, 4, 2, -2, 1],
        "[type(int(1u)), type(uint(1)), uint('7')]": ["int", "uint", 7],
        "int(timestamp('9999-12-31T23:59:59.999999999Z'))": 253402300799,
        "int('1.5')": NoValue(NOT_WHOLE, "1.5"),
        "int('٣')": NoValue(NOT_WHOLE, "٣"),
        "int(1e19)": NoValue("integer overflow"),
        "uint(-1)": NoValue("unsigned integer overflow"),
    })  # fmt: skip
    assert value_of("int(1.0 / 0.0)").reason == NOT_WHOLE


def test_double_takes_decimal_and_hexadecimal_text():
    assert_values({
        "[double(7) / 2, double('1.5'), double('1e2'), double('0x10'), double('0X.8')]":
            [3.5, 1.5, 100, 16, 0.5],
        "double('a')": NoValue(NOT_A_NUMBER, "a"),
        "double('1_0')": NoValue(NOT_A_NUMBER, "1_0"),
        "double('٣')": NoValue(NOT_A_NUMBER, "٣"),
    })  # fmt: skip


def test_bool_takes_only_the_usual_spellings():
    assert_values({
        "[bool(true), bool('TRUE'), bool('t'), bool('false'), bool('0')]": [True] * 3 + [False] * 2,
        "bool('yes')": NoValue("{value} is not true or false", "yes"),
    })  # fmt: skip


def test_bytes_are_encoded_indexed_and_read_as_json():
    assert_values({
        "[bytes('é').hex(), bytes(b'hi').base64(), size(b'é')]": ["c3a9", "aGk=", 2],
        "[b'ab'.at(0), b'ab'.at(1)]": [97, 98],
        "b'ab'.at(2)": NoValue("the bytes have no index {value}", 2),
        "b'ab'.at(-1)": NoValue("the bytes have no index {value}", -1),
        """bytes('{"id": [4]}').json()""": {"id": [4]},
        "b'{'.json()": NoValue("the bytes are not JSON: Input data was truncated"),
    })  # fmt: skip


def test_a_call_that_fits_no_overload_says_what_it_was_given():
    assert_values({
        "size(1)": NoValue("size does not take int"),
        "size()": NoValue("size does not take nothing"),
        "size('a', 'b')": NoValue("size does not take string and string"),
        "'a'.substring()": NoValue("substring does not take string"),
        "'a'.contains()": NoValue("contains does not take string"),
        "'a'.matches(1)": NoValue("matches does not take string and int"),
        "'a'.charAt(0.5)": NoValue("charAt needs a whole number, not {value}", 0.5),
        "shout('a')": NoValue("shout does not exist"),
    })  # fmt: skip


def test_a_map_whose_keys_are_the_same_as_text_loses_no_entry_in_silence():
    assert value_of("{1: 'a', '1': 'b'}") == NoValue("two keys of a map are the same text")

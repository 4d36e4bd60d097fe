/* Ops that call functions, and constants. */
#include "cases.h"

/* clang-format off */
#define CALL "float[]|int32[] f=float>int32|float,float>int32 Tout={int32}|{float}"
#define CALL_ERRORS \
  {"function 'f' takes float as value 0, but gets int32", \
   "function 'f' takes 2 values, but gets 1", \
   "function 'f' returns int32 as value 0, but Tout has float"}

#define IF "bool[] float[]|float[2] Tout={int32} then_branch=float>int32|int32>int32 " \
           "else_branch=float>int32|float>int32,int32 output_shapes={[]}|{[2]}"
#define IF_ERRORS \
  {"function 'then_branch' takes shape [] as value 0, but gets [2]", \
   "function 'then_branch' takes int32 as value 0, but gets float", \
   "function 'else_branch' returns 2 values, but Tout has 1", \
   "function 'then_branch' returns shape [] as value 0, but output_shapes has [2]"}

#define CASE "int32[] float[]|int32[] Tout={int32} " \
             "branches={float>int32+float>int32}|{float>int32+float>bool}"
#define CASE_ERRORS \
  {"function 'branches[0]' takes float as value 0, but gets int32", \
   "function 'branches[1]' returns bool as value 0, but Tout has int32"}

#define WHILE "float[]|int32[] cond=float>bool|float>bool,bool body=float>float|float>int32"
#define WHILE_ERRORS \
  {"function 'cond' takes float as value 0, but gets int32", \
   "function 'cond' returns 2 values, but must return one", \
   "function 'body' returns int32 as value 0, but the loop has float"}

const GuardCase call_cases[] = {
    {"PartitionedCall", CALL, CALL_ERRORS},
    {"StatefulPartitionedCall", CALL, CALL_ERRORS},
    {"RemoteCall", "string[] " CALL, CALL_ERRORS},
    {"If", IF, IF_ERRORS},
    {"StatelessIf", IF, IF_ERRORS},
    {"Case", CASE, CASE_ERRORS},
    {"StatelessCase", CASE, CASE_ERRORS},
    {"While", WHILE, WHILE_ERRORS},
    {"StatelessWhile", WHILE, WHILE_ERRORS},
    {"For", "int32[] int32[] int32[] float[]|bool[] body=int32,float>float|int32,float>bool",
     {"function 'body' takes float as value 1, but gets bool",
      "function 'body' returns bool as value 0, but the loop has float"}},
    {"Const", "value=float(1) dtype=float|int32",
     {"attr 'value' is float, but attr 'dtype' is int32"}},
    {"HostConst", "value=float(1) dtype=float|int32",
     {"attr 'value' is float, but attr 'dtype' is int32"}},
    {0},
};
/* clang-format on */

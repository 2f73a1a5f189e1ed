// object.cu defines each of these, under other flags. They add one to the value.
#pragma once

void launch_beside_machine_code(int* value);
void launch_with_debug_information(long* value);
void launch_the_same_instance(long* value);
void launch_compressed(short* value);
void launch_without_ptx(char* value);

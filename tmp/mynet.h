
#include <eml_net.h>
static const float mynet_layer_0_biases[2] = { 0.267847f, 1.204199f };
static const float mynet_layer_0_weights[26] = { 0.105663f, 0.142878f, 0.012351f, -0.206980f, 0.101876f, 0.066268f, 0.588711f, 0.445314f, 0.058508f, -0.019988f, 1.007261f, 0.525940f, 0.315418f, -0.013134f, -0.573290f, -0.501682f, 0.315556f, 0.193339f, 0.054911f, 0.143239f, -0.178059f, 0.217011f, 0.256354f, 0.522765f, -0.780419f, 0.006535f };
static const float mynet_layer_1_biases[2] = { 0.480585f, -0.001375f };
static const float mynet_layer_1_weights[4] = { 0.170798f, -0.537237f, -0.287952f, 0.976666f };
static const float mynet_layer_2_biases[1] = { -0.083849f };
static const float mynet_layer_2_weights[2] = { -1.745096f, 0.627754f };
static float mynet_buf1[13];
static float mynet_buf2[13];
static const EmlNetLayer mynet_layers[3] = { 
{ 2, 13, mynet_layer_0_weights, mynet_layer_0_biases, EmlNetActivationRelu }, 
{ 2, 2, mynet_layer_1_weights, mynet_layer_1_biases, EmlNetActivationRelu }, 
{ 1, 2, mynet_layer_2_weights, mynet_layer_2_biases, EmlNetActivationIdentity } };
static EmlNet mynet = { 3, mynet_layers, mynet_buf1, mynet_buf2, 13 };

    int32_t
    mynet_predict(const float *features, int32_t n_features)
    {
        return eml_net_predict(&mynet, features, n_features);
    }
    

    int32_t
    mynet_regress(const float *features, int32_t n_features, float *out, int32_t out_length)
    {
        return eml_net_regress(&mynet, features, n_features, out, out_length);
    }
    

    float
    mynet_regress1(const float *features, int32_t n_features)
    {
        return eml_net_regress1(&mynet, features, n_features);
    }
    